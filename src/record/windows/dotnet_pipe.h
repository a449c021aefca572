/* A trace that a .NET runtime sends through its diagnostics pipe, into the session's folder. */
#pragma once

#include "record/session.h"

typedef struct DotnetPipe DotnetPipe;

/* Returns NULL if the process has no such pipe, or none that is its own. It is closed with the session's arena. */
DotnetPipe *dotnet_pipe_open(Session *session, int32_t pid);

/* Has the runtime name its methods and end the trace, and waits for that. */
void dotnet_pipe_stop(DotnetPipe *pipe);
