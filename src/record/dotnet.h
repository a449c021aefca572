/* EventPipe: switched on through the environment of a command, or through the diagnostics socket of a process. */
#pragma once

#include "record/session.h"

#define NETTRACE_PREFIX "dotnet-"
#define NETTRACE_SUFFIX ".nettrace"

/* Adds NAME=VALUE for each variable. */
void dotnet_settings_add(const Session *session, PathVec *settings);

typedef struct {
    Session *session;
    const char *socket_path;
    int *stream, *file; /* the first is -1 once it has ended */
    uint64_t id;
} DotnetLink;

/* NULL unless the process is .NET and listens. */
DotnetLink *dotnet_attach(Session *session);

/* Call when `stream` is readable. */
void dotnet_drain(DotnetLink *link);

/* Waits for the names of methods, which the runtime sends last. */
void dotnet_detach(DotnetLink *link);
