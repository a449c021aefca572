#include "analysis/compare/baseline.h"

#include <stdlib.h>
#include <strings.h>

#include "analysis/compare/tolerance.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/units.h"

Metric *baseline_metric(const Baseline *baseline, const char *name) {
    for (size_t i = 0; i < baseline->metrics.count; i++)
        if (strcmp(baseline->metrics.at[i].name, name) == 0) return &baseline->metrics.at[i];
    return NULL;
}

const char *baseline_setting(const Baseline *baseline, const char *name) {
    for (size_t i = 0; i < baseline->settings.count; i++)
        if (strcmp(baseline->settings.at[i].name, name) == 0) return baseline->settings.at[i].value;
    return NULL;
}

static void values_fill(Baseline *baseline) {
    for (size_t i = 0; i < baseline->metrics.count; i++)
        while (baseline->metrics.at[i].values.count < baseline->runs.count)
            *VEC_ADD(baseline->arena, &baseline->metrics.at[i].values) = NAN;
}

Status baseline_define(Baseline *baseline, Metric metric, const char *where, Error *error) {
    Metric *known = baseline_metric(baseline, metric.name);
    if (known && strcmp(known->sql ? known->sql : "", metric.sql ? metric.sql : "") != 0)
        return error_set(
            error, STATUS_INPUT,
            "%s: the metric %s is `%s` here, but `%s` in the baseline; give it another name, or leave out the earlier runs",
            where, metric.name, metric.sql ? metric.sql : "Weft's own", known->sql ? known->sql : "Weft's own");
    if (!known) {
        *VEC_ADD(baseline->arena, &baseline->metrics) =
            (Metric){metric.name, metric.sql, metric.unit, metric.higher_is_better, metric.tolerance};
        values_fill(baseline);
    } else if (known->tolerance.kind == TOLERANCE_COMPUTED) {
        known->tolerance = metric.tolerance;
    }
    return STATUS_OK;
}

static Status fact_agree(const char *what, const char *ours, const char *theirs, const char *path, Error *error) {
    if (!ours || !theirs || strcasecmp(ours, theirs) == 0) return STATUS_OK;
    return error_set(
        error, STATUS_INPUT, "%s: its %s is '%s', but the baseline's is '%s'; %s", path, what, theirs, ours,
        strcmp(theirs, "unknown") == 0 ? "a trace that was cut short may not say" : "keep a baseline for each");
}

Status baseline_agree(const Baseline *baseline, const char *name, const Measurement *run, Error *error) {
    Status status = fact_agree("test name", baseline->name, name, run->path, error);
    if (status == STATUS_OK) status = fact_agree("operating system", baseline->os, run->os, run->path, error);
    return status == STATUS_OK ? fact_agree("architecture", baseline->arch, run->arch, run->path, error) : status;
}

static Status machine_take(Baseline *baseline, const char *name, const Measurement *run, Error *error) {
    Status status = baseline_agree(baseline, name, run, error);
    if (!baseline->name) baseline->name = name;
    if (!baseline->os) baseline->os = run->os, baseline->arch = run->arch;
    for (size_t i = 0; i < run->modules.count; i++) *VEC_ADD(baseline->arena, &baseline->modules) = run->modules.at[i];
    names_settle(&baseline->modules);
    return status;
}

Status baseline_add_run(Baseline *baseline, const Measurement *run, Error *error) {
    Status status = machine_take(baseline, NULL, run, error);
    *VEC_ADD(baseline->arena, &baseline->runs) = (BaselineRun){text_file_name(run->path), run->lost_events};
    costs_merge(baseline->arena, &baseline->costs, &run->costs);
    for (size_t i = 0; i < run->readings.count && status == STATUS_OK; i++) {
        const MetricValue *reading = &run->readings.at[i];
        const MetricDecl *decl = metric_decl(reading->name);
        if (decl && !reading->is_thin && !baseline_metric(baseline, reading->name))
            status = baseline_define(baseline, (Metric){reading->name, NULL, decl->unit}, run->path, error);
    }
    values_fill(baseline);
    VEC_EACH(const MetricValue, reading, run->readings) {
        Metric *metric = baseline_metric(baseline, reading->name);
        if (metric) metric->values.at[baseline->runs.count - 1] = reading->value;
    }
    return status;
}

Status baseline_take_over(Baseline *baseline, const Baseline *earlier, const char *path, Error *error) {
    Status status = machine_take(baseline, earlier->name,
                                 &(Measurement){path, earlier->os, earlier->arch, .modules = earlier->modules}, error);
    size_t first = baseline->runs.count;
    baseline->ignores_modules |= earlier->ignores_modules;
    costs_merge(baseline->arena, &baseline->costs, &earlier->costs);
    for (size_t run = 0; run < earlier->runs.count; run++)
        *VEC_ADD(baseline->arena, &baseline->runs) = earlier->runs.at[run];
    values_fill(baseline);
    for (size_t i = 0; i < earlier->metrics.count && status == STATUS_OK; i++) {
        const Metric *metric = &earlier->metrics.at[i];
        status = baseline_define(baseline, *metric, path, error);
        for (size_t run = 0; run < earlier->runs.count && status == STATUS_OK; run++)
            baseline_metric(baseline, metric->name)->values.at[first + run] = metric->values.at[run];
    }
    return status;
}

static int metric_compare(const void *a, const void *b) {
    return strcmp(((const Metric *)a)->name, ((const Metric *)b)->name);
}

/* Whole, or to six digits, so that the file reads well. */
static double rounded(double value, Unit unit) {
    if (unit == UNIT_DUR || unit == UNIT_BYTES) return round(value);
    double scale = value == 0 || !isfinite(value) ? 1 : fmax(pow(10, 5 - floor(log10(fabs(value)))), 1);
    return isfinite(value * scale) ? round(value * scale) / scale : value;
}

/* Runs of Java, which alone have `socket_dur`, get their CPU time from samples that are 20 ms apart. */
static double metric_floor(const Baseline *baseline, const Metric *metric) {
    enum { JAVA_CPU_NS = 60 * NS_PER_MS };
    const MetricDecl *decl = metric->sql ? NULL : metric_decl(metric->name);
    if (!decl) return 0;
    if (strcmp(metric->name, "cpu_dur") != 0) return decl->floor;
    VEC_EACH(const Metric, other, baseline->metrics) {
        if (!other->sql && strcmp(other->name, "socket_dur") == 0) return JAVA_CPU_NS;
    }
    return decl->floor;
}

void baseline_settle(Baseline *baseline) {
    for (CostKind kind = 0; kind < COST_COUNT; kind++) {
        VEC_EACH(FunctionCost, cost, baseline->costs.kinds[kind])
            cost->amount = rounded(cost->amount, cost_decls[kind].unit);
    }
    if (baseline->metrics.count > 0)
        qsort(baseline->metrics.at, baseline->metrics.count, sizeof(Metric), metric_compare);
    for (size_t i = 0; i < baseline->metrics.count; i++) {
        Metric *metric = &baseline->metrics.at[i];
        metric->mean = rounded(runs_mean(metric->values.at, metric->values.count), metric->unit);
        metric->computed_tolerance = rounded(runs_tolerance(metric->values.at, metric->values.count,
                                                            baseline->metrics.count, metric_floor(baseline, metric)),
                                             metric->unit);
    }
}

double metric_tolerance(const Metric *metric) {
    switch (metric->tolerance.kind) {
    case TOLERANCE_COMPUTED: return metric->computed_tolerance;
    case TOLERANCE_AMOUNT: return metric->tolerance.amount;
    case TOLERANCE_SHARE: return metric->tolerance.amount * fabs(metric->mean);
    default: return NAN;
    }
}

bool tolerance_parse(const char *text, Unit unit, Tolerance *tolerance) {
    Bytes word = bytes_trim(bytes_of(text));
    int64_t ns;
    if (bytes_are(word, "off") || bytes_are(word, "auto"))
        *tolerance = (Tolerance){word.at[0] == 'o' ? TOLERANCE_OFF : TOLERANCE_COMPUTED};
    else if (bytes_cut_suffix(&word, "%"))
        *tolerance = (Tolerance){TOLERANCE_SHARE, parse_real(bytes_trim(word)) / 100};
    else
        *tolerance =
            (Tolerance){TOLERANCE_AMOUNT, unit == UNIT_DUR && parse_dur(word, &ns) ? (double)ns : parse_real(word)};
    return isfinite(tolerance->amount) && tolerance->amount >= 0;
}

const char *baseline_noise_warning(Arena *arena, const Baseline *baseline) {
    const double most_share = 2;
    const Metric *worst = NULL;
    VEC_EACH(const Metric, metric, baseline->metrics) {
        double least = INFINITY, most = 0;
        VEC_EACH(const double, value, metric->values) least = fmin(least, *value), most = fmax(most, *value);
        if (metric->unit == UNIT_DUR && metric->tolerance.kind == TOLERANCE_COMPUTED && least >= NS_PER_MS &&
            most > least * 1.5 && metric->computed_tolerance > most_share * metric->mean &&
            (!worst || metric->computed_tolerance / metric->mean > worst->computed_tolerance / worst->mean))
            worst = metric;
    }
    return worst
               ? text_format(arena,
                             "The baseline's runs differ so much that %s could take %.0f times as long and pass. Make "
                             "it from more runs, without the odd one, or set a tolerance.",
                             worst->name, floor(1 + worst->computed_tolerance / worst->mean))
               : NULL;
}
