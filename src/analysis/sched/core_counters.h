/* Counter readings cut into intervals, and a core's shared among the threads that ran on it. */
#pragma once

#include "analysis/sched/cores.h"

/* Of 50 ms beside switches, and a round length without, unless the inquiry says. */
static inline Intervals core_counters_intervals(const Inquiry *inquiry) {
    return intervals_new(inquiry, inquiry->trace->sched.table.count ? USUAL_CORE_INTERVAL_NS : 0);
}

/* The `core_counter` table, in the inquiry's arena. A counter that was not observed in an interval has no row there. */
const Table *core_counters_tabulate(const Inquiry *inquiry);
