/* Summaries of garbage collection. A collection stops every thread, so a choice of threads narrows only the process. */
#pragma once

#include "analysis/intervals.h"
#include "analysis/tally.h"

/* The collections of one process. What the trace does not tell is NULL_INT. */
typedef struct {
    uint32_t upid;
    bool is_server;
    int64_t count, by_generation[3], background, heap_count;
    int64_t pause_dur; /* within the scope */
    IntVec pauses;     /* of each collection, whole, and shortest first */
    int64_t peak_size, allocated_bytes;
} GcTotals;

typedef VEC(GcTotals) GcTotalsVec;

typedef enum { ALL_COLLECTIONS, OWN_COLLECTIONS /* without those for heap snapshots */ } CollectionFilter;

/* Returns the processes that have any collections. Also needs PART(ALLOCATIONS). */
GcTotalsVec gc_totals(const AnalysisContext *context, CollectionFilter filter);

/* Sums pauses by generation and reason, greatest first. A group's `max_row` tells those two. */
Tally collections_by_reason(const AnalysisContext *context, CollectionFilter filter);

/* Returns the collections in scope, longest pause first. */
IndexVec collections_longest(const AnalysisContext *context, CollectionFilter filter);

Analysis gc_stats_summary; /* of gc_totals() */
Analysis gc_stats_generations, gc_stats_reasons, gc_stats_collections, gc_stats_longest;
Analysis gc_stats_sizes, gc_stats_ranges; /* the collections, with only the sizes of their generations */
IntervalAnalysis gc_stats_intervals;
