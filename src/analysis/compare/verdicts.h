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
} Judged;

typedef struct {
    const Baseline *baseline;
    const Measurement *runs;
    size_t run_count;
    VEC(Judged) metrics, modules; /* worst first; of modules, only those that came or went */
    bool gates_modules;
    Verdict worst;
} Judgement;

/* A metric's value is the mean of the runs, and each must have it. */
const Judgement *judge(Arena *arena, const Baseline *baseline, const Measurement *runs, size_t run_count);

/* One clause, such as "gc_count rose from 12 to 20 (+66.7%)". */
const char *judged_clause(Arena *arena, const Judged *judged, bool is_module);

/* The whole, in a sentence. */
const char *judgement_sentence(Arena *arena, const Judgement *judgement);

/* These take a Judgement in the inquiry's `state`. */
Analysis verdicts_summary; /* one row */
Analysis verdicts_metrics, verdicts_modules, verdicts_notes;
