/* Summaries of compilation. Totals add own time, so that a nested compilation counts once. */
#pragma once

#include "analysis/context.h"

IndexVec compilations_chosen(const AnalysisContext *context);

/* By row, for those chosen: the part of its own time that is in scope. */
const int64_t *compilations_self_durs(const AnalysisContext *context, IndexVec rows);

Analysis jit_stats_summary; /* a row a process */
Analysis jit_stats_tiers, jit_stats_modules, jit_stats_slowest, jit_stats_compilations, jit_stats_intervals;
