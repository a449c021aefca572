/* Each thread's time, from its first sign to its last, split into three that add up to it exactly:
 *
 *   gc     it had stopped the program for a collection, or was the thread that ran one
 *   jit    it was compiling, and not collecting
 *   other  the rest; `paused` is the part of this in which another thread had the program stopped
 *
 * Where a process has no collections or no compilations at all, they may not have been recorded, and are NULL. */
#pragma once

#include "analysis/intervals.h"

typedef struct {
    int64_t dur, gc_dur, jit_dur, other_dur, paused_dur;
} RuntimeSplit;

/* Returns the thread that gave the runtime most time, and fills in its split. NONE if there is none. */
uint32_t runtime_busiest_thread(const AnalysisContext *context, RuntimeSplit *split);

Analysis runtime_stats_threads;
IntervalAnalysis runtime_stats_intervals;

/* How many collections and compilations each thread ran, and the longest of each. */
Analysis runtime_stats_longest;
