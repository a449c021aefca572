/* The start-up of the .NET runtime, which comes before any of the program's code. Native stacks tell it by the entry
 * points of the hosting API, which are exported, and so have names without debug information. */
#pragma once

#include "analysis/context.h"

/* Returns the frame of the host's entry point if the stack is of the start-up, and else NONE. */
uint32_t runtime_startup_frame(const Trace *trace, uint32_t stack);

/* The time of a process's last sample in the start-up; NULL_INT if it has none. Needs PART(SAMPLES). */
int64_t runtime_startup_end_ts(const Trace *trace, uint32_t upid);
