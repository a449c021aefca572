#include "cli/commands/gate.h"

#include "base/lines.h"
#include "model/scope.h"
#include "query/query.h"

/* In the order of their names. */
static const OptionId settings[] = {OPTION_FRAME_SLICE, OPTION_PAIR, OPTION_PROCESS,
                                    OPTION_THREAD,      OPTION_TIME, OPTION_WITHIN};

static bool settings_agree(OptionId id, const char *a, const char *b) {
    return a && b ? (id == OPTION_PROCESS ? program_names_match(a, b) : caseless_equal(a, b)) : a == b;
}

Status gate_adopt_settings(Run *run, const Baseline *baseline, const char *path, Error *error) {
    size_t known = 0;
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *name = option_decls[settings[i]].name, *stored = baseline_setting(baseline, name),
                   **given = &run->options.given[settings[i]];
        known += stored != NULL;
        if (!*given) *given = stored;
        if (stored && !settings_agree(settings[i], *given, stored))
            return error_set(error, STATUS_INPUT, "%s: its runs were measured with --%s %s, not %s", path, name, stored,
                             *given);
    }
    if (known < baseline->settings.count)
        return error_set(error, STATUS_INPUT, "%s: has \"options\" that this Weft does not know; use a newer one",
                         path);
    if (options_read(run->arena, &run->options, error) == STATUS_OK) return STATUS_OK;
    return error_set(error, STATUS_INPUT, "%s: in its \"options\", %s", path,
                     arena_copy(run->arena, bytes_of(error->message)));
}

Status gate_match_settings(const Run *run, const Baseline *baseline, const char *path, Error *error) {
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *name = option_decls[settings[i]].name, *given = run->options.given[settings[i]];
        if (given && !baseline_setting(baseline, name))
            return error_set(error, STATUS_INPUT, "%s: its runs were measured with no --%s, not with %s", path, name,
                             given);
    }
    return STATUS_OK;
}

void gate_keep_settings(const Run *run, Baseline *baseline) {
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (run->options.given[settings[i]])
            *VEC_ADD(baseline->arena, &baseline->settings) =
                (Setting){option_decls[settings[i]].name, run->options.given[settings[i]]};
}

static Status tolerance_apply(const Run *run, Baseline *baseline, const char *given, Error *error) {
    Bytes rest = bytes_of(given);
    const char *pattern = arena_copy(run->arena, bytes_split(&rest, '=')), *value = arena_copy(run->arena, rest);
    if (strcmp(pattern, "modules") == 0) {
        unsigned index;
        Status status = options_choose("tolerance modules", "auto|off", value, &index, error);
        baseline->ignores_modules = index;
        return status;
    }
    Text names = {.arena = run->arena};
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

Status gate_override(const Run *run, Baseline *baseline, Error *error) {
    Status status = STATUS_OK;
    for (size_t i = 0; i < run->options.repeated.count && status == STATUS_OK; i++)
        if (run->options.repeated.at[i].id == OPTION_TOLERANCE)
            status = tolerance_apply(run, baseline, run->options.repeated.at[i].value, error);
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
static Status metrics_query(Run *one, Arena *arena, const Baseline *baseline, Measurement *measurement, Error *error) {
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
        for (size_t k = 0; k < one->options.repeated.count; k++)
            is_typed |= text_ends_with(one->options.repeated.at[k].value, metric->sql);
        if (status != STATUS_OK)
            return error_set(error, status == STATUS_USAGE && !is_typed ? STATUS_INPUT : status, "the metric %s: %s",
                             metric->name, arena_copy(arena, bytes_of(error->message)));
        if (!isnan(value)) *VEC_ADD(arena, &measurement->readings) = (Reading){metric->name, value};
    }
    return STATUS_OK;
}

Status gate_measure(Run *run, const char *const *path, const Baseline *baseline, Measurement *measurement,
                    Error *error) {
    Parts parts = PARTS_MEASURED;
    for (size_t i = 0; i < baseline->metrics.count; i++)
        if (baseline->metrics.at[i].sql) parts |= query_parts(run->arena, baseline->metrics.at[i].sql);
    Run one;
    Status status = run_load_one(run, path, parts, &one, error);
    if (status == STATUS_OK) {
        *measurement = measure_run(run->arena, &one.context);
        if (measurement->is_sequence)
            console_print(
                run->console, run->arena, "warning",
                text_format(
                    run->arena,
                    "%s holds recordings that follow each other, and they are added up as one run. If each is a run, name the files.",
                    *path));
        status = metrics_query(&one, run->arena, baseline, measurement, error);
    }
    arena_free(one.arena);
    return status;
}
