/* Summaries of compilation. Totals add own time, so that a nested compilation counts once. */
#pragma once

#include "analysis/intervals.h"
#include "analysis/tally.h"

IndexVec compilations_chosen(const AnalysisContext *context);

/* By row, for those chosen: the part of its own time that is in scope. */
const int64_t *compilations_self_durs(const AnalysisContext *context, IndexVec rows);

/* The extras of a group of compilations. */
enum { JIT_IL_SIZE, JIT_NATIVE_SIZE, JIT_FOREGROUND_DUR, JIT_TOTAL_DUR };

/* Sums own time by a column of `jit`, or by process if that is NULL; greatest first. */
Tally compilations_tally(const AnalysisContext *context, const Str *column);

Analysis jit_stats_summary; /* a row for each process */
Analysis jit_stats_tiers, jit_stats_modules, jit_stats_slowest, jit_stats_compilations;
IntervalAnalysis jit_stats_intervals;
