/* A heap snapshot sets off a full collection. That stops the program, but is not the program's doing, so no finding or
 * metric counts it. */
#pragma once

#include "analysis/intervals.h"

/* `gc` may be NONE. */
bool collection_is_for_snapshot(const Trace *trace, uint32_t gc);

/* By process: when such collections stopped it. NULL if none did. */
const Coverage *snapshot_pauses(const Trace *trace, Arena *arena);

/* Whether it is one of .NET's for the diagnostics socket, which run none of the program. `utid` may be NONE. */
bool thread_serves_traces(const Trace *trace, uint32_t utid);
