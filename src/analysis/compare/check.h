/* New runs held against a baseline. */
#pragma once

#include "analysis/compare/baseline.h"

/* Worst first. The first stops any judgement, and the next two fail. */
typedef enum {
    VERDICT_MISSING,
    VERDICT_REGRESSED,
    VERDICT_NEW,
    VERDICT_IMPROVED,
    VERDICT_GONE,
    VERDICT_OK,
    VERDICT_NOT_GATED,
    VERDICT_COUNT
} Verdict;

typedef struct {
    const char *name;
    Verdict verdict;
    Unit unit;
    bool higher_is_better;
    double mean, value, tolerance; /* each may be NaN */
    const char *function, *blame;  /* behind a regression, and that in words; or NULL */
} CheckedMetric;

typedef struct {
    const Baseline *baseline;
    const Measurement *runs;
    size_t run_count;
    VEC(CheckedMetric) metrics, modules; /* worst first; of modules, only those that came or went */
    bool gates_modules;
    Verdict worst;
} CheckResult;

/* A metric's value is the mean of the runs, and each must have it. */
const CheckResult *check_runs(Arena *arena, const Baseline *baseline, const Measurement *runs, size_t run_count);

/* One clause, such as "gc_count rose from 12 to 20 (+66.7%)". */
const char *checked_clause(Arena *arena, const CheckedMetric *checked, bool is_module);

/* The whole, in a sentence. */
const char *check_sentence(Arena *arena, const CheckResult *check);

/* Returns a sentence for each reason to doubt the result, such as lost events. */
NameVec check_warnings(Arena *arena, const CheckResult *check);

typedef ResultTable *CheckTable(const AnalysisContext *context, const CheckResult *check);

CheckTable check_summary; /* one row */
CheckTable check_metrics, check_modules, check_notes;
