/* Who ended each wait, where wake-ups were not recorded. docs/diagnosis.md gives the rules. */
#pragma once

#include "analysis/context.h"

/* Fills in the `blocker_utid` of the waits that lack one. `samples` has, for each wait, the row of `wait_sample` that
 * describes it, or NONE. Where a trace `has_wakers`, it still lacks the wake-ups by a thread that exits, if its
 * events end with it. Then only such threads are suspected, and only of waits whose wake-up is not in the trace. */
void blockers_infer(Trace *trace, Arena *scratch, const uint32_t *samples, bool has_wakers);
