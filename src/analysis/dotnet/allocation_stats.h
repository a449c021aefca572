/* Summaries of allocation. The context's `type` narrows them all. */
#pragma once

#include "analysis/context.h"

/* The rows to add up. Each kind of row covers all allocation, so one kind is taken for each process: the context's, or
 * else the first of tick, sampled and object that it has. */
IndexVec allocations_chosen(const AnalysisContext *context);

Analysis allocation_stats_summary; /* a row a process */
Analysis allocation_stats_types, allocation_stats_threads, allocation_stats_stacks, allocation_stats_intervals;
