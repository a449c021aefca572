/* What can be added up for each name of slices in any order, and so on all cores. */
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
} SliceStats;

typedef VEC(SliceStats) SliceStatsVec;

/* In order of first sight. They lack `wall_dur`, `outer_dur`, and all of `durs` but the greatest. */
SliceStatsVec slice_totals(const AnalysisContext *context, SliceChoice *choice);

/* Fills `durs`. */
void slice_percentiles_find(const AnalysisContext *context, SliceChoice *choice, SliceStatsVec names);

/* Returns, by string, 1 more than the index of the name, or 0. */
const uint32_t *slice_names_index(Arena *arena, const Trace *trace, SliceStatsVec names);
