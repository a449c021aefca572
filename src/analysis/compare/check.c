#include "analysis/compare/check.h"

#include "analysis/compare/tolerance.h"
#include "analysis/value_text.h"

static const char *verdict_name(Verdict verdict) {
    static const char *const names[VERDICT_COUNT] = {"missing", "regressed", "new",      "improved",
                                                     "gone",    "ok",        "not gated"};
    return names[verdict];
}

/* Silence is taken for a zero only if the baseline has had one. */
static double value_of(const CheckResult *check, const char *name, const Metric *metric) {
    bool may_be_zero = !metric;
    for (size_t i = 0; metric && i < metric->values.count; i++) may_be_zero |= metric->values.at[i] == 0;
    double sum = 0;
    for (size_t i = 0; i < check->run_count; i++) {
        const MetricValue *reading = measurement_reading(&check->runs[i], name);
        sum += reading && (may_be_zero || !reading->is_silent) ? reading->value : NAN;
    }
    return sum / (double)check->run_count;
}

static CheckedMetric metric_check(const CheckResult *check, const Metric *metric) {
    CheckedMetric checked = {metric->name,
                             VERDICT_OK,
                             metric->unit,
                             metric->higher_is_better,
                             metric->mean,
                             value_of(check, metric->name, metric),
                             metric_tolerance(metric)};
    double loss = metric->higher_is_better ? checked.mean - checked.value : checked.value - checked.mean;
    checked.verdict = isnan(checked.tolerance)    ? VERDICT_NOT_GATED
                      : isnan(checked.value)      ? VERDICT_MISSING
                      : loss > checked.tolerance  ? VERDICT_REGRESSED
                      : -loss > checked.tolerance ? VERDICT_IMPROVED
                                                  : VERDICT_OK;
    return checked;
}

static void regressions_blame(Arena *arena, CheckResult *check) {
    Costs costs = {0};
    for (size_t i = 0; i < check->run_count; i++) costs_merge(arena, &costs, &check->runs[i].costs);
    VEC_EACH(CheckedMetric, checked, check->metrics) {
        const MetricDecl *decl = metric_decl(checked->name);
        if (decl && checked->verdict == VERDICT_REGRESSED)
            checked->blame = costs_blame(arena, &check->baseline->costs, &costs, decl->cost,
                                         metric_route(checked->name), &checked->function);
    }
}

static bool baseline_has_module(const Baseline *baseline, const char *name) {
    for (size_t i = 0; i < baseline->modules.count; i++)
        if (strpbrk(baseline->modules.at[i], "*?") && pattern_matches(baseline->modules.at[i], name)) return true;
    return names_have(baseline->modules, name);
}

static void modules_check(Arena *arena, CheckResult *check) {
    const Baseline *baseline = check->baseline;
    NameVec loaded = {0};
    check->gates_modules = baseline->modules.count > 0 && !baseline->ignores_modules;
    for (size_t run = 0; run < check->run_count && check->gates_modules; run++) {
        NameVec modules = check->runs[run].modules;
        for (size_t i = 0; i < modules.count; i++) *VEC_ADD(arena, &loaded) = modules.at[i];
        if (modules.count > 0) continue;
        *VEC_ADD(arena, &check->metrics) =
            (CheckedMetric){"modules", VERDICT_MISSING, UNIT_COUNT, false, (double)baseline->modules.count, NAN, 0};
        check->gates_modules = false;
    }
    if (!check->gates_modules) return;
    names_settle(&loaded);
    for (size_t i = 0; i < loaded.count; i++)
        if (!baseline_has_module(baseline, loaded.at[i]))
            *VEC_ADD(arena, &check->modules) = (CheckedMetric){loaded.at[i], VERDICT_NEW};
    for (size_t i = 0; i < baseline->modules.count; i++)
        if (!strpbrk(baseline->modules.at[i], "*?") && !names_have(loaded, baseline->modules.at[i]))
            *VEC_ADD(arena, &check->modules) = (CheckedMetric){baseline->modules.at[i], VERDICT_GONE};
}

/* Among regressions or improvements, the one furthest past its tolerance comes first. */
static bool checked_precedes(const CheckedMetric *a, const CheckedMetric *b) {
    if (a->verdict != b->verdict || (a->verdict != VERDICT_REGRESSED && a->verdict != VERDICT_IMPROVED))
        return a->verdict < b->verdict;
    return fabs(a->value - a->mean) * b->tolerance > fabs(b->value - b->mean) * a->tolerance;
}

const CheckResult *check_runs(Arena *arena, const Baseline *baseline, const Measurement *runs, size_t run_count) {
    CheckResult *check = ARENA_NEW(arena, CheckResult);
    *check = (CheckResult){baseline, runs, run_count, .worst = VERDICT_OK};
    for (size_t i = 0; i < baseline->metrics.count; i++)
        *VEC_ADD(arena, &check->metrics) = metric_check(check, &baseline->metrics.at[i]);
    VEC_EACH(const MetricValue, reading, runs->readings) {
        const MetricDecl *decl = metric_decl(reading->name);
        if (decl && !reading->is_silent && !reading->is_thin && !baseline_metric(baseline, reading->name))
            *VEC_ADD(arena, &check->metrics) = (CheckedMetric){
                reading->name, VERDICT_NOT_GATED, decl->unit, false, NAN, value_of(check, reading->name, NULL), NAN};
    }
    regressions_blame(arena, check);
    modules_check(arena, check);
    CheckedMetric *all = check->metrics.at;
    for (size_t i = 1; i < check->metrics.count; i++)
        for (size_t at = i; at > 0 && checked_precedes(&all[at], &all[at - 1]); at--) {
            CheckedMetric moved = all[at];
            all[at] = all[at - 1];
            all[at - 1] = moved;
        }
    if (check->metrics.count > 0) check->worst = MIN(check->worst, all->verdict);
    if (check->modules.count > 0) check->worst = MIN(check->worst, check->modules.at->verdict);
    return check;
}

const char *checked_clause(Arena *arena, const CheckedMetric *checked, bool is_module) {
    if (is_module)
        return text_format(arena,
                           checked->verdict == VERDICT_NEW ? "%s is loaded, and never was in the baseline"
                                                           : "%s is no longer loaded",
                           checked->name);
    if (isnan(checked->value)) return text_format(arena, "%s is not in the new trace", checked->name);
    if (isnan(checked->mean)) return text_format(arena, "%s is not in the baseline", checked->name);
    double change = checked->value - checked->mean;
    return text_format(
        arena, "%s %s from %s to %s%s%s%s", checked->name,
        change > 0   ? "rose"
        : change < 0 ? "fell"
                     : "went",
        label_in_unit(checked->mean, checked->unit, false).text,
        label_in_unit(checked->value, checked->unit, false).text,
        checked->mean != 0
            ? text_format(arena, " (%s)", label_in_unit(change / fabs(checked->mean), UNIT_SHARE, true).text)
            : "",
        checked->blame ? ", " : "", checked->blame ? checked->blame : "");
}

static size_t verdict_count(const CheckResult *check, Verdict verdict) {
    size_t count = 0;
    for (size_t i = 0; i < check->metrics.count; i++) count += check->metrics.at[i].verdict == verdict;
    for (size_t i = 0; i < check->modules.count; i++) count += check->modules.at[i].verdict == verdict;
    return count;
}

/* Adds the first few of each of these verdicts, and counts the rest. */
static void clauses_add(const CheckResult *check, Verdict of_metrics, Verdict of_modules, Text *text) {
    enum { MOST_CLAUSES = 3, MOST_OF_MODULES = 2 };
    size_t told = 0, all = verdict_count(check, of_metrics) + verdict_count(check, of_modules);
    for (size_t i = 0; i < check->modules.count && told < MOST_OF_MODULES; i++)
        if (check->modules.at[i].verdict == of_modules)
            text_addf(text, "%s%s", told++ ? "; " : "", checked_clause(text->arena, &check->modules.at[i], true));
    const char *blame = "";
    for (size_t i = 0; i < check->metrics.count && told < MOST_CLAUSES; i++) {
        CheckedMetric checked = check->metrics.at[i];
        if (checked.verdict != of_metrics) continue;
        if (checked.blame && strcmp(checked.blame, blame) == 0) checked.blame = NULL;
        if (checked.blame) blame = checked.blame;
        text_addf(text, "%s%s", told++ ? "; " : "", checked_clause(text->arena, &checked, false));
    }
    if (told < all) text_addf(text, "; and %zu more", all - told);
}

const char *check_sentence(Arena *arena, const CheckResult *check) {
    Text text = {.arena = arena};
    text_add(&text, check->baseline->name);
    if (check->worst == VERDICT_MISSING) {
        text_add(&text, " cannot be judged: ");
        clauses_add(check, VERDICT_MISSING, VERDICT_COUNT, &text);
        text_add(&text, ". Record as for the baseline; if it is truly gone, make the baseline anew");
    } else if (check->worst <= VERDICT_NEW) {
        text_add(&text, " failed: ");
        clauses_add(check, VERDICT_REGRESSED, VERDICT_NEW, &text);
    } else {
        size_t gated = verdict_count(check, VERDICT_OK) + verdict_count(check, VERDICT_IMPROVED);
        text_addf(&text, " passed: no regression in %zu metric%s%s", gated, plural((int64_t)gated),
                  check->gates_modules ? ", and no new module" : "");
        text_add(&text, check->worst < VERDICT_OK ? ". Note that " : "");
        clauses_add(check, VERDICT_IMPROVED, VERDICT_GONE, &text);
    }
    text_add_char(&text, '.');
    return text_string(&text);
}

ResultTable *check_summary(const AnalysisContext *context, const CheckResult *check) {
    static const ResultColumn columns[] = {{"name"},
                                           {"result"},
                                           {"runs", UNIT_COUNT},
                                           {"baseline_runs", UNIT_COUNT},
                                           {"regressions", UNIT_COUNT},
                                           {"new_modules", UNIT_COUNT},
                                           {"missing", UNIT_COUNT},
                                           {"lost_events", UNIT_COUNT},
                                           {"message"}};
    int64_t lost_events = 0;
    for (size_t i = 0; i < check->run_count; i++) lost_events += check->runs[i].lost_events;
    ResultTable *result = RESULT_NEW(context->arena, columns, 1);
    RESULT_ADD(result, value_text(check->baseline->name),
               value_text(check->worst == VERDICT_MISSING ? "not judged"
                          : check->worst <= VERDICT_NEW   ? "failed"
                                                          : "passed"),
               value_uint(check->run_count), value_uint(check->baseline->runs.count),
               value_uint(verdict_count(check, VERDICT_REGRESSED)), value_uint(verdict_count(check, VERDICT_NEW)),
               value_uint(verdict_count(check, VERDICT_MISSING)), value_int(lost_events),
               value_text(check_sentence(context->arena, check)));
    return result;
}

ResultTable *check_metrics(const AnalysisContext *context, const CheckResult *check) {
    static const ResultColumn columns[] = {{"metric"},
                                           {"unit", UNIT_NONE, SHOW_DETAIL},
                                           {"direction", UNIT_NONE, SHOW_DETAIL},
                                           {"baseline", UNIT_OF_ROW},
                                           {"value", UNIT_OF_ROW, .heading = "new"},
                                           {"change", UNIT_OF_ROW, .is_change = true},
                                           {"change_share", UNIT_SHARE, .heading = "%", true},
                                           {"tolerance", UNIT_OF_ROW},
                                           {"verdict"},
                                           {"function", UNIT_FUNCTION, SHOW_DETAIL}};
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < check->metrics.count; i++) {
        const CheckedMetric *one = &check->metrics.at[i];
        RESULT_ADD(result, value_text(one->name), value_text(unit_name(one->unit)),
                   value_text(one->higher_is_better ? "higher" : "lower"), value_in_unit(one->mean, one->unit),
                   value_in_unit(one->value, one->unit), value_in_unit(one->value - one->mean, one->unit),
                   value_in_unit((one->value - one->mean) / fabs(one->mean), UNIT_RATE),
                   value_in_unit(one->tolerance, one->unit), value_text(verdict_name(one->verdict)),
                   value_text(one->function));
    }
    return result;
}

ResultTable *check_modules(const AnalysisContext *context, const CheckResult *check) {
    static const ResultColumn columns[] = {{"verdict"}, {"module"}};
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < check->modules.count; i++)
        RESULT_ADD(result, value_text(verdict_name(check->modules.at[i].verdict)),
                   value_text(check->modules.at[i].name));
    return result;
}

NameVec check_warnings(Arena *arena, const CheckResult *check) {
    const Baseline *baseline = check->baseline;
    NameVec doubts = {0};
    for (size_t i = 0; i < check->run_count; i++)
        if (check->runs[i].losses)
            *VEC_ADD(arena, &doubts) = text_format(arena, "In %s, %s, so its figures may be too low.",
                                                   check->runs[i].path, check->runs[i].losses);
    for (size_t i = 0; i < baseline->runs.count; i++)
        if (baseline->runs.at[i].lost_events > 0)
            *VEC_ADD(arena, &doubts) =
                text_format(arena, "In the baseline's run %s, events were lost while recording (%s).",
                            baseline->runs.at[i].trace, label_count(baseline->runs.at[i].lost_events).text);
    if (baseline->runs.count < LEAST_RUNS)
        *VEC_ADD(arena, &doubts) = text_format(arena, "The baseline has only %zu run%s, so its tolerances are guesses.",
                                               baseline->runs.count, plural((int64_t)baseline->runs.count));
    const char *noise = baseline_noise_warning(arena, baseline);
    if (noise) *VEC_ADD(arena, &doubts) = noise;
    return doubts;
}

ResultTable *check_notes(const AnalysisContext *context, const CheckResult *check) {
    static const ResultColumn columns[] = {{"note"}};
    NameVec doubts = check_warnings(context->arena, check);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < doubts.count; i++) RESULT_ADD(result, value_text(doubts.at[i]));
    return result;
}
