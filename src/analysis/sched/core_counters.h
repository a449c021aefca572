/* Counter readings cut into intervals, and a core's shared among the threads that ran on it. */
#pragma once

#include "analysis/sched/cores.h"

/* An `interval_ns` of 0 means 50 ms, and without switches no less than a reading. */
static inline Intervals core_counters_intervals(const AnalysisContext *context, int64_t interval_ns) {
    const Trace *trace = context->trace;
    bool alone = trace->sched.table.count == 0 && trace->hw_counter.table.count > 0;
    return intervals_new(context, interval_ns,
                         MAX(cores_usual_interval(context), alone ? trace->hw_counter.dur[0] : 0));
}

/* The `core_counter` table, in the context's arena. A counter that was not observed in an interval has no row there. */
const Table *core_counters_tabulate(const AnalysisContext *context, int64_t interval_ns);
