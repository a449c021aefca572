#include "report/gate.h"

#include "base/lines.h"
#include "model/scope.h"
#include "query/query.h"

/* In the order of their names. */
static const char *const settings[] = {"frame-slice", "pair", "process", "route", "thread", "time", "within"};

static bool settings_agree(const char *name, const char *a, const char *b) {
    return strcmp(name, "process") == 0 ? program_names_match(a, b) : caseless_equal(a, b);
}

Status gate_adopt_settings(Report *report, const Baseline *baseline, const char *path, Error *error) {
    size_t known = 0;
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *name = settings[i], *stored = baseline_setting(baseline, name),
                   *given = report_option_word(report, name);
        if (!stored) continue;
        known++;
        if (given && !settings_agree(name, given, stored))
            return error_set(error, STATUS_INPUT, "%s: its runs were measured with --%s %s, not %s", path, name, stored,
                             given);
        if (!given && report_set_option(report, option_named(shared_options, name), stored, error) != STATUS_OK)
            return error_set(error, STATUS_INPUT, "%s: in its \"options\", %s", path,
                             arena_copy(report->arena, bytes_of(error->message)));
    }
    if (known == baseline->settings.count) return STATUS_OK;
    return error_set(error, STATUS_INPUT, "%s: has \"options\" that this Weft does not know; use a newer one", path);
}

Status gate_match_settings(const Report *report, const Baseline *baseline, const char *path, Error *error) {
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *given = report_option_word(report, settings[i]);
        if (given && !baseline_setting(baseline, settings[i]))
            return error_set(error, STATUS_INPUT, "%s: its runs were measured with no --%s, not with %s", path,
                             settings[i], given);
    }
    return STATUS_OK;
}

void gate_keep_settings(const Report *report, Baseline *baseline) {
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *given = report_option_word(report, settings[i]);
        if (given) *VEC_ADD(baseline->arena, &baseline->settings) = (Setting){settings[i], given};
    }
}

static Status tolerance_apply(Baseline *baseline, const char *given, Error *error) {
    Bytes rest = bytes_of(given);
    const char *pattern = arena_copy(baseline->arena, bytes_split(&rest, '=')),
               *value = arena_copy(baseline->arena, rest);
    if (strcmp(pattern, "modules") == 0) {
        unsigned index = 0;
        Status status = option_choose("tolerance modules", "auto|off", value, &index, error);
        baseline->ignores_modules = index;
        return status;
    }
    Text names = {.arena = baseline->arena};
    bool any = false;
    for (size_t i = 0; i < baseline->metrics.count; i++) {
        Metric *metric = &baseline->metrics.at[i];
        text_addf(&names, "%s, ", metric->name);
        if (!pattern_matches(pattern, metric->name)) continue;
        any = true;
        if (!tolerance_parse(value, metric->unit, &metric->tolerance))
            return error_set(
                error, STATUS_USAGE,
                "--tolerance takes NAME=VALUE, where the value is a share such as 5%%, a number, a time for a metric that is one, `off` or `auto`; not '%s'",
                given);
    }
    return any ? STATUS_OK
               : error_set(error, STATUS_USAGE, "--tolerance: no metric is named '%s'; the baseline has %smodules",
                           pattern, text_string(&names));
}

Status gate_set_tolerances(Baseline *baseline, WordVec tolerances, Error *error) {
    Status status = STATUS_OK;
    for (size_t i = 0; i < tolerances.count && status == STATUS_OK; i++)
        status = tolerance_apply(baseline, tolerances.at[i], error);
    return status;
}

static bool steps_are_spent(void *steps) { return (*(int64_t *)steps -= QUERY_STEPS_BETWEEN_CHECKS) < 0; }

static int64_t steps_allowed(const Trace *trace) {
    enum { FREE_ROWS = 20000 };
    int64_t rows = FREE_ROWS;
    for (TableId id = 0; id < TABLE_COUNT; id++) rows += trace_table(trace, id)->count;
    return rows * LIMIT_METRIC_STEPS;
}

/* SQL from a file is input, and not usage. */
static Status metrics_query(const Report *one, Arena *arena, const Baseline *baseline, Measurement *measurement,
                            Error *error) {
    Query *query = NULL;
    for (size_t i = 0; i < baseline->metrics.count; i++) {
        const Metric *metric = &baseline->metrics.at[i];
        if (!metric->sql) continue;
        if (!query) query = query_new(one->arena, one->loader);
        double value;
        int64_t steps = steps_allowed(one->loader->trace);
        query_confine(query, steps_are_spent, &steps);
        Status status = query_number(query, metric->sql, &value, error);
        if (steps < 0 && status == STATUS_USAGE)
            error_set(error, status, "its SQL takes far too many steps for a trace of this size; does it ever end?");
        bool is_typed = false;
        VEC_EACH(const OptionUse, use, one->given)
            is_typed |= (use->option->flags & OPTION_REPEATS) && text_ends_with(use->word, metric->sql);
        if (status != STATUS_OK)
            return error_set(error, status == STATUS_USAGE && !is_typed ? STATUS_INPUT : status, "the metric %s: %s",
                             metric->name, arena_copy(arena, bytes_of(error->message)));
        if (!isnan(value)) *VEC_ADD(arena, &measurement->readings) = (MetricValue){metric->name, value};
    }
    return STATUS_OK;
}

Status gate_measure(Report *report, size_t index, const Baseline *baseline, Measurement *measurement, Error *error) {
    Parts parts = PARTS_MEASURED | PART(WAIT) | PART(WHY);
    for (size_t i = 0; i < baseline->metrics.count; i++)
        if (baseline->metrics.at[i].sql) parts |= query_needs(report->arena, baseline->metrics.at[i].sql).parts;
    Report *input;
    Status status = report_open_input(report, index, parts, &input, error);
    if (status == STATUS_OK) {
        *measurement = measure_run(report->arena, &input->context);
        measurement->costs = costs_measure(report->arena, &input->context);
        if (measurement->is_sequence)
            report_warn(
                input, "warning",
                text_format(
                    input->arena,
                    "%s holds recordings that follow each other, and they are added up as one run. If each is a run, name the files.",
                    report->shared.load.paths[index]));
        status = metrics_query(input, report->arena, baseline, measurement, error);
    }
    report_close_input(report, input);
    return status;
}
