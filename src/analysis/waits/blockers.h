/* Who ended each wait, where wake-ups were not recorded. docs/diagnosis.md gives the rules. */
#pragma once

#include "analysis/context.h"

/* Fills in the `blocker_utid` of the waits that lack one. `samples` has, for each wait, the row of `wait_sample` that
 * describes it, or NONE. */
void blockers_infer(Trace *trace, Arena *scratch, const uint32_t *samples);
