/* The runs of one test, and the limits that follow from them. */
#pragma once

#include "analysis/compare/metrics.h"
#include "base/status.h"

typedef enum { TOLERANCE_COMPUTED, TOLERANCE_AMOUNT, TOLERANCE_SHARE, TOLERANCE_OFF } ToleranceKind;

typedef struct {
    ToleranceKind kind;
    double amount; /* in the metric's unit, or a share of its mean */
} Tolerance;

typedef struct {
    const char *name, *sql; /* the latter is NULL for one of ours */
    Unit unit;
    bool higher_is_better;
    Tolerance tolerance;
    VEC(double) values; /* by run; NaN where a run lacks it */
    double mean, computed_tolerance;
} Metric;

typedef struct {
    const char *trace; /* its file's name */
    int64_t lost_events;
} BaselineRun;

/* An option that narrowed what was measured, by its name on the command line. */
typedef struct {
    const char *name, *value;
} Setting;

/* Ready for use once `arena` is set. */
typedef struct {
    Arena *arena;
    const char *name, *os, *arch; /* NULL until known */
    VEC(Setting) settings;
    VEC(BaselineRun) runs;
    VEC(Metric) metrics;
    NameVec modules; /* may have wildcards */
    bool ignores_modules;
    Costs costs;
} Baseline;

/* NULL if there is none. It holds until one is added. */
Metric *baseline_metric(const Baseline *baseline, const char *name);
const char *baseline_setting(const Baseline *baseline, const char *name);

/* Adds one that no run so far has, unless it is there. Fails if it is there with other SQL. */
Status baseline_define(Baseline *baseline, Metric metric, const char *where, Error *error);

/* Each of these fails with both values if something does not agree. `name` may be NULL. */
Status baseline_agree(const Baseline *baseline, const char *name, const Measurement *run, Error *error);
Status baseline_add_run(Baseline *baseline, const Measurement *run, Error *error);
Status baseline_take_over(Baseline *baseline, const Baseline *earlier, const char *path, Error *error);

/* Works out means and tolerances, once all runs are in. */
void baseline_settle(Baseline *baseline);

/* In the metric's unit; NaN if it is not gated. */
double metric_tolerance(const Metric *metric);

/* Says so if the runs differ so much that a time could treble and pass; else NULL. */
const char *baseline_noise_warning(Arena *arena, const Baseline *baseline);

/* `5%`, `off`, `auto`, a number, or for a time one with a unit. */
bool tolerance_parse(const char *text, Unit unit, Tolerance *tolerance);

/* baseline_file.c. The format is in docs/gate.md. */
bool baseline_probe(Bytes file);
Status baseline_read(Baseline *baseline, Bytes file, const char *path, Error *error);
void baseline_write(const Baseline *baseline, Text *text);
