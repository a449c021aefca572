/* Counter readings cut into intervals, and a core's shared among the threads that ran on it. */
#pragma once

#include "analysis/sched/cores.h"

/* Of 50 ms unless the inquiry says; without switches, no shorter than a reading. */
static inline Intervals core_counters_intervals(const Inquiry *inquiry) {
    const Trace *trace = inquiry->trace;
    bool alone = trace->sched.table.count == 0 && trace->hw_counter.table.count > 0;
    return intervals_new(inquiry, MAX(cores_usual_interval(inquiry), alone ? trace->hw_counter.dur[0] : 0));
}

/* The `core_counter` table, in the inquiry's arena. A counter that was not observed in an interval has no row there. */
const Table *core_counters_tabulate(const Inquiry *inquiry);
