/* Summaries of allocation. */
#pragma once

#include "analysis/context.h"
#include "analysis/tally.h"

typedef struct {
    const char *type; /* a pattern; NULL for all */
    const char *kind; /* NULL for the first of tick, sampled and object that each process has */
} AllocationFilter;

#define ALL_ALLOCATIONS ((AllocationFilter){0})

/* Returns the rows to add up. Each kind of row covers all allocation, so one kind is taken for each process. */
IndexVec allocations_chosen(const AnalysisContext *context, AllocationFilter filter);

/* These sum bytes, and come greatest first. A group's extras are the bytes of each HeapKind. */
Tally allocations_by_process(const AnalysisContext *context, AllocationFilter filter);
Tally allocations_by_type(const AnalysisContext *context, AllocationFilter filter);
/* The key is a stack and a type. The result must not be changed. */
Tally allocations_by_stack(const AnalysisContext *context);

typedef ResultTable *AllocationAnalysis(const AnalysisContext *context, AllocationFilter filter);

AllocationAnalysis allocation_stats_summary; /* a row for each process */
AllocationAnalysis allocation_stats_types, allocation_stats_threads, allocation_stats_stacks;
ResultTable *allocation_stats_intervals(const AnalysisContext *context, AllocationFilter filter, int64_t interval_ns);
