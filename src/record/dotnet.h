/* Which events a .NET runtime is asked for, and how a command's runtimes are told. */
#pragma once

#include "record/session.h"

#define NETTRACE_PREFIX "dotnet-"
#define REQUESTS_PREFIX "requests-" /* which is read after the main trace, and takes its names */
#define NETTRACE_SUFFIX ".nettrace"

static inline const char *dotnet_trace_path(Arena *arena, const Session *session, int32_t pid) {
    return text_format(arena, "%s/" NETTRACE_PREFIX "%d" NETTRACE_SUFFIX, session->folder, pid);
}

/* Those of the request, with what this machine and this kind of recording call for. */
ProviderVec providers_complete(const Session *session);

/* For the traces of dotnet_windows.h. */
ProviderVec providers_of_requests(Arena *arena);
ProviderVec providers_of_routes(Arena *arena);
ProviderVec providers_of_heap(Arena *arena);
ProviderVec providers_of_nothing(Arena *arena); /* the runtime's, with no keyword */

/* Whether requests are wanted, and are not in the main trace. */
bool providers_leave_requests(const Session *session);

/* For a recorder that has no such traces: adds requests to the main one, and with PROFILE_ALL their awaits. */
void providers_add_requests(Session *session);

/* Whether they name each method as it is compiled, and not only at the trace's end. */
bool providers_name_compiled_code(ProviderVec providers);

/* A command's runtimes write their own files if the environment can say all that is wanted, since nothing then waits
 * for this process. Else they are to call at a port. Fails if a provider can reach them in neither way. */
Status dotnet_choose_port(Session *session, bool *needs_port, Error *error);

/* Adds NAME=VALUE for each variable, and replaces none that the user has set. Either path may be NULL. */
void dotnet_settings_add(Session *session, bool writes_own_file, const char *port_path, const char *hook_path,
                         PathVec *settings);

/* Removes the files of the command's runtimes that a signal has ended. */
void dotnet_leftovers_remove(const Session *session);

/* The map of compiled code that a process's runtime may have written. */
const char *dotnet_map_path(Arena *arena, const Session *session, int32_t pid);
