/* IPC, misses and what those may have cost. Ratios are always of sums. A cost is a share of the cycles, from a rule of
 * thumb: 10 cycles for a miss that L2 serves, 35 for one that L3 serves, 180 for one that memory serves, and 30 for a
 * TLB miss. */
#pragma once

#include "analysis/context.h"

Analysis counter_stats_totals;  /* each counter as it was read, by name and scope */
Analysis counter_stats_summary; /* one row, if the trace has any of the counters that these are made from */
Analysis counter_stats_threads, counter_stats_intervals, counter_stats_core_intervals, counter_stats_thread_intervals;
