/* IPC, misses and what those may have cost. Ratios are always of sums. A cost is a share of the cycles, from a rule of
 * thumb: 10 cycles for a miss that L2 serves, 35 for one that L3 serves, 180 for one that memory serves, and 30 for a
 * TLB miss. */
#pragma once

#include "analysis/intervals.h"

enum { CACHE_L1, CACHE_L2, CACHE_L3, CACHE_TLB, CACHE_COUNT };

/* What was not counted is not finite. */
typedef struct {
    double cycles, instructions, ipc;
    double misses[CACHE_COUNT], costs[CACHE_COUNT];
    double read_bytes, written_bytes; /* of memory */
} CounterMetrics;

/* Fills in the metrics of the whole scope. False if the trace has none of the counters that they are made from. */
bool counter_metrics_find(const AnalysisContext *context, CounterMetrics *metrics);

/* Returns how much of the scope's time lies between the first reading and the last. */
int64_t counters_covered_dur(const AnalysisContext *context);

/* Returns how many counters have a value in the scope. */
int64_t counters_count(const AnalysisContext *context);

Analysis counter_stats_totals;  /* each counter as it was read, by name and scope */
Analysis counter_stats_summary; /* of counter_metrics_find() */
Analysis counter_stats_threads;
IntervalAnalysis counter_stats_intervals, counter_stats_core_intervals, counter_stats_thread_intervals;
