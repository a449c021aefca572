/* What heap snapshots hold, as results. */
#pragma once

#include "analysis/context.h"

typedef struct {
    int64_t snapshot_plus_1; /* 0 for the last in scope */
    const char *type;        /* a pattern, or NULL for all */
} HeapFilter;

/* NONE if the scope does not have it. */
uint32_t snapshot_chosen(const AnalysisContext *context, HeapFilter filter);

/* The last snapshot in scope of each process, by process; NONE for one that has none. */
const uint32_t *snapshots_last(const AnalysisContext *context);

/* Rows of `heap_type`, most bytes first. */
IndexVec heap_types_chosen(const AnalysisContext *context, HeapFilter filter);

/* "the static field Entries", for a row of `heap_root`. NULL for NONE. */
const char *heap_root_phrase(const AnalysisContext *context, uint32_t root);

typedef ResultTable *HeapAnalysis(const AnalysisContext *context, HeapFilter filter);

Analysis heap_stats_snapshots;
HeapAnalysis heap_stats_types, heap_stats_retainers, heap_stats_roots, heap_stats_tree;
HeapAnalysis heap_stats_path; /* to the first of the chosen types that is alive */

/* The heap's size at the end of each interval, as the last collection left it. Needs PART(GC). */
ResultTable *heap_stats_intervals(const AnalysisContext *context, int64_t interval_ns);
