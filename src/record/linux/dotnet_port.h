/* A diagnostics port: a socket at which each .NET runtime of a command calls, and waits, before it runs any code.
 *
 * A runtime that gets no answer waits for ever, and the command's children may outlive the recording. So another
 * process takes the port over when this one ends, however it ends, and answers until they are gone. It knows of them by
 * a pipe that they inherit. */
#pragma once

#include <sys/types.h>

#include "record/linux/dotnet_traces.h"

typedef struct {
    const char *folder, *path;
    const char *hook_path; /* a place for a start-up hook, which lasts as long as the port */
    int *listener;
    int *owner_pipe[2], *users_pipe[2]; /* each hangs up when the last to hold its second end has gone */
    pid_t successor;
    DotnetTraces *traces;
} DotnetPort;

/* Call it before any other process is forked. The port is this process's until the session's arena is freed. */
Status dotnet_port_open(Session *session, DotnetPort **port, Error *error);
