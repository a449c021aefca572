/* Statistics of slices by name. Unless the filter names a category, they leave out `gc`, `jit` and `marker`. */
#pragma once

#include "analysis/slice_totals.h"

typedef struct {
    SliceStatsVec names; /* greatest outer_dur first, up to the context's limit */
    size_t omitted;      /* names past that */
} SliceNames;

SliceNames slice_names(const AnalysisContext *context, SliceFilter filter);

ResultTable *slice_stats_names(const AnalysisContext *context, SliceFilter filter);
ResultTable *slice_stats_longest(const AnalysisContext *context, SliceFilter filter);
ResultTable *slice_stats_intervals(const AnalysisContext *context, SliceFilter filter, int64_t interval_ns);
