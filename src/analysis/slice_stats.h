/* Statistics of slices by name. Unless the filter names a category, they leave out `gc`, `jit` and `marker`. */
#pragma once

#include "analysis/slice_choice.h"

enum { MIN_DUR, P50_DUR, P95_DUR, P99_DUR, MAX_DUR, PERCENTILE_COUNT };

/* The slices of one name. */
typedef struct {
    Str name, category; /* that of the first */
    int64_t count, total_dur, self_dur;
    int64_t wall_dur;  /* in which at least one was under way */
    int64_t outer_dur; /* the total without the slices that lie in another of the name */
    int64_t durs[PERCENTILE_COUNT];
    uint32_t longest; /* a row of `slice` */
    uint32_t least_depth, most_depth;
    int64_t covered_ts; /* the latest end */
} SliceStats;

typedef struct {
    VEC(SliceStats) names; /* greatest outer_dur first, up to the context's limit */
    size_t omitted;        /* names past that */
} SliceNames;

SliceNames slice_names(const AnalysisContext *context, SliceFilter filter);

ResultTable *slice_stats_names(const AnalysisContext *context, SliceFilter filter);
ResultTable *slice_stats_longest(const AnalysisContext *context, SliceFilter filter);
ResultTable *slice_stats_intervals(const AnalysisContext *context, SliceFilter filter, int64_t interval_ns);
