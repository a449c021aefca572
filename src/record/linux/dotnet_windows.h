/* What costs a .NET process too much to be always on, and so goes into short traces of their own beside its main one:
 * a service's requests and awaits, and snapshots of the heap. A thread for each process starts and stops them. */
#pragma once

#include "record/linux/sampler.h"

typedef struct DotnetWindows DotnetWindows;

/* `sampler` is paused while every service is between two windows. It may be NULL. */
DotnetWindows *dotnet_windows_new(Session *session, Sampler *sampler);

/* Looks for processes whose main trace has begun. */
void dotnet_windows_look(DotnetWindows *windows);

/* Ends what is under way, after a last snapshot of each process that lives. Says what was left out. */
void dotnet_windows_stop(DotnetWindows *windows);
