/* Traces that .NET runtimes send over their diagnostics connections, which go to files in the session's folder. */
#pragma once

#include "record/linux/process.h"

typedef struct DotnetTraces DotnetTraces;

/* Traces the session's process. NULL unless that is .NET and listens. */
DotnetTraces *dotnet_traces_attach(Session *session);

/* Traces each runtime that calls at a listening socket, from its start. */
DotnetTraces *dotnet_traces_accept(Session *session, int listener);

/* It is readable when dotnet_traces_serve() has work. */
int dotnet_traces_descriptor(const DotnetTraces *traces);

/* Waits at most that long for work, and does it. False if none came. */
bool dotnet_traces_serve(DotnetTraces *traces, int most_ms);

bool dotnet_traces_are_under_way(const DotnetTraces *traces);

/* Whether a runtime that has called is still there. */
bool dotnet_traces_have_callers(const DotnetTraces *traces);

/* Waits for the names of methods, which a runtime sends last. One that calls from now on is only let go on. */
void dotnet_traces_stop(DotnetTraces *traces);
