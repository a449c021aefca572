/* Summaries of compilation. Totals add own time, so that a nested compilation counts once. */
#pragma once

#include "analysis/intervals.h"
#include "analysis/tally.h"

typedef struct {
    bool only_foreground; /* those that a caller waited for */
} CompilationFilter;

#define ALL_COMPILATIONS ((CompilationFilter){0})

IndexVec compilations_chosen(const AnalysisContext *context, CompilationFilter filter);

/* By row, for those chosen: the part of its own time that is in scope. */
const int64_t *compilations_self_durs(const AnalysisContext *context, IndexVec rows);

/* The extras of a group of compilations. */
enum { JIT_IL_SIZE, JIT_NATIVE_SIZE, JIT_FOREGROUND_DUR, JIT_TOTAL_DUR };

/* Sums own time by a column of `jit`, or by process if that is NULL; greatest first. */
Tally compilations_tally(const AnalysisContext *context, CompilationFilter filter, const Str *column);

typedef ResultTable *CompilationAnalysis(const AnalysisContext *context, CompilationFilter filter);
CompilationAnalysis jit_stats_summary; /* a row for each process */
CompilationAnalysis jit_stats_tiers, jit_stats_modules, jit_stats_slowest, jit_stats_compilations;
ResultTable *jit_stats_intervals(const AnalysisContext *context, CompilationFilter filter, int64_t interval_ns);
