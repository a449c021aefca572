/* Summaries of compilation. Totals add own time, so that a nested compilation counts once. */
#pragma once

#include "analysis/inquiry.h"

IndexVec compilations_chosen(const Inquiry *inquiry);

/* By row, for those chosen: the part of its own time that is in scope. */
const int64_t *compilations_self_durs(const Inquiry *inquiry, IndexVec rows);

Analysis jit_stats_summary; /* a row a process */
Analysis jit_stats_tiers, jit_stats_modules, jit_stats_slowest, jit_stats_compilations, jit_stats_intervals;
