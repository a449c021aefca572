/* The table `wait_sample`, for a source that gives only a stack. */
#pragma once

#include "model/trace.h"

/* `ts` lies in the wait, or is just before it. `stack` is as from stacks_add(). */
static inline void wait_stack_add(Trace *trace, int64_t ts, uint32_t utid, uint32_t stack) {
    if (utid == NONE || stack == NONE) return;
    uint32_t row = wait_sample_add(&trace->wait_sample);
    trace->wait_sample.ts[row] = ts;
    trace->wait_sample.utid[row] = utid;
    trace->wait_sample.stack_id[row] = stack;
}
