/* Summaries of waits for locks. Threads add up, so the time can be more than the run. */
#pragma once

#include "analysis/context.h"

IndexVec lock_waits_chosen(const AnalysisContext *context);

Analysis lock_stats_summary; /* a row a process */
Analysis lock_stats_locks, lock_stats_sites, lock_stats_stacks, lock_stats_owners, lock_stats_longest,
    lock_stats_intervals;
Analysis lock_stats_holds; /* by lock and thread, where acquisitions and releases are recorded */
