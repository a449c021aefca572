/* The socket and the pipes that a .NET runtime leaves in $TMPDIR when a signal ends it. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/file.h"
#include "record/dotnet.h"
#include "record/linux/process.h"

/* Their names go on with the process's id and its start time. A file is the command's if that process was traced, has
 * ended, and was younger than this one. */
void dotnet_leftovers_remove(const Session *session) {
    static const char *const prefixes[] = {"dotnet-diagnostic-", "clr-debug-pipe-"};
    enum { START_TIME = 22 };
    Arena *scratch = arena_new(session->arena);
    uint64_t own_start = strtoull(arena_copy(scratch, process_stat(scratch, getpid(), START_TIME)), NULL, 10);
    PathVec paths = {0};
    folder_list(scratch, TEMPORARY_FOLDER(), &paths);
    for (size_t i = 0; i < paths.count; i++)
        for (size_t k = 0; k < COUNT_OF(prefixes); k++) {
            const char *name = text_file_name(paths.at[i]);
            if (strncmp(name, prefixes[k], strlen(prefixes[k])) != 0) continue;
            char *end;
            int32_t pid = (int32_t)strtol(name + strlen(prefixes[k]), &end, 10);
            if (*end == '-' && strtoull(end + 1, NULL, 10) >= own_start &&
                os_is_file(dotnet_trace_path(scratch, session, pid)) && kill(pid, 0) != 0 && errno == ESRCH)
                unlink(paths.at[i]);
        }
    arena_free(scratch);
}
