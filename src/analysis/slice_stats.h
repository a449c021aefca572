/* Statistics of slices by name. */
#pragma once

#include "analysis/context.h"

/* Unless the context names a category, these leave out `gc`, `jit` and `marker`. */
Analysis slice_stats_names, slice_stats_longest, slice_stats_intervals;

/* Fills `slice_summary` from all slices in scope. */
void slice_stats_tabulate(Trace *trace);
