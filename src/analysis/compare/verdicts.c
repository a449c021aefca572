#include "analysis/compare/verdicts.h"

#include "analysis/compare/tolerance.h"
#include "model/value_text.h"

static const char *verdict_name(Verdict verdict) {
    static const char *const names[VERDICT_COUNT] = {"missing", "regressed", "new",      "improved",
                                                     "gone",    "ok",        "not gated"};
    return names[verdict];
}

/* Silence is taken for a zero only if the baseline has had one. */
static double value_of(const Judgement *judgement, const char *name, const Metric *metric) {
    bool may_be_zero = !metric;
    for (size_t i = 0; metric && i < metric->values.count; i++) may_be_zero |= metric->values.at[i] == 0;
    double sum = 0;
    for (size_t i = 0; i < judgement->run_count; i++) {
        const Reading *reading = measurement_reading(&judgement->runs[i], name);
        sum += reading && (may_be_zero || !reading->is_silent) ? reading->value : NAN;
    }
    return sum / (double)judgement->run_count;
}

static Judged metric_judge(const Judgement *judgement, const Metric *metric) {
    Judged judged = {metric->name,
                     VERDICT_OK,
                     metric->unit,
                     metric->higher_is_better,
                     metric->mean,
                     value_of(judgement, metric->name, metric),
                     metric_tolerance(metric)};
    double loss = metric->higher_is_better ? judged.mean - judged.value : judged.value - judged.mean;
    judged.verdict = isnan(judged.tolerance)    ? VERDICT_NOT_GATED
                     : isnan(judged.value)      ? VERDICT_MISSING
                     : loss > judged.tolerance  ? VERDICT_REGRESSED
                     : -loss > judged.tolerance ? VERDICT_IMPROVED
                                                : VERDICT_OK;
    return judged;
}

static bool baseline_has_module(const Baseline *baseline, const char *name) {
    for (size_t i = 0; i < baseline->modules.count; i++)
        if (strpbrk(baseline->modules.at[i], "*?") && pattern_matches(baseline->modules.at[i], name)) return true;
    return names_have(baseline->modules, name);
}

static void modules_judge(Arena *arena, Judgement *judgement) {
    const Baseline *baseline = judgement->baseline;
    NameVec loaded = {0};
    judgement->gates_modules = baseline->modules.count > 0 && !baseline->ignores_modules;
    for (size_t run = 0; run < judgement->run_count && judgement->gates_modules; run++) {
        NameVec modules = judgement->runs[run].modules;
        for (size_t i = 0; i < modules.count; i++) *VEC_ADD(arena, &loaded) = modules.at[i];
        if (modules.count > 0) continue;
        *VEC_ADD(arena, &judgement->metrics) =
            (Judged){"modules", VERDICT_MISSING, UNIT_COUNT, false, (double)baseline->modules.count, NAN, 0};
        judgement->gates_modules = false;
    }
    if (!judgement->gates_modules) return;
    names_settle(&loaded);
    for (size_t i = 0; i < loaded.count; i++)
        if (!baseline_has_module(baseline, loaded.at[i]))
            *VEC_ADD(arena, &judgement->modules) = (Judged){loaded.at[i], VERDICT_NEW};
    for (size_t i = 0; i < baseline->modules.count; i++)
        if (!strpbrk(baseline->modules.at[i], "*?") && !names_have(loaded, baseline->modules.at[i]))
            *VEC_ADD(arena, &judgement->modules) = (Judged){baseline->modules.at[i], VERDICT_GONE};
}

/* Among regressions or improvements, the one furthest past its tolerance comes first. */
static bool judged_precedes(const Judged *a, const Judged *b) {
    if (a->verdict != b->verdict || (a->verdict != VERDICT_REGRESSED && a->verdict != VERDICT_IMPROVED))
        return a->verdict < b->verdict;
    return fabs(a->value - a->mean) * b->tolerance > fabs(b->value - b->mean) * a->tolerance;
}

const Judgement *judge(Arena *arena, const Baseline *baseline, const Measurement *runs, size_t run_count) {
    Judgement *judgement = ARENA_NEW(arena, Judgement);
    *judgement = (Judgement){baseline, runs, run_count, .worst = VERDICT_OK};
    for (size_t i = 0; i < baseline->metrics.count; i++)
        *VEC_ADD(arena, &judgement->metrics) = metric_judge(judgement, &baseline->metrics.at[i]);
    for (size_t i = 0; i < runs->readings.count; i++) {
        const MetricDecl *decl = metric_decl(runs->readings.at[i].name);
        if (decl && !baseline_metric(baseline, decl->name) && !runs->readings.at[i].is_silent)
            *VEC_ADD(arena, &judgement->metrics) = (Judged){
                decl->name, VERDICT_NOT_GATED, decl->unit, false, NAN, value_of(judgement, decl->name, NULL), NAN};
    }
    modules_judge(arena, judgement);
    Judged *all = judgement->metrics.at;
    for (size_t i = 1; i < judgement->metrics.count; i++)
        for (size_t at = i; at > 0 && judged_precedes(&all[at], &all[at - 1]); at--) {
            Judged moved = all[at];
            all[at] = all[at - 1];
            all[at - 1] = moved;
        }
    if (judgement->metrics.count > 0) judgement->worst = MIN(judgement->worst, all->verdict);
    if (judgement->modules.count > 0) judgement->worst = MIN(judgement->worst, judgement->modules.at->verdict);
    return judgement;
}

const char *judged_clause(Arena *arena, const Judged *judged, bool is_module) {
    if (is_module)
        return text_format(arena,
                           judged->verdict == VERDICT_NEW ? "%s is loaded, and never was in the baseline"
                                                          : "%s is no longer loaded",
                           judged->name);
    if (isnan(judged->value)) return text_format(arena, "%s is not in the new trace", judged->name);
    if (isnan(judged->mean)) return text_format(arena, "%s is not in the baseline", judged->name);
    double change = judged->value - judged->mean;
    return text_format(
        arena, "%s %s from %s to %s%s", judged->name,
        change > 0   ? "rose"
        : change < 0 ? "fell"
                     : "went",
        label_in_unit(judged->mean, judged->unit, false).text, label_in_unit(judged->value, judged->unit, false).text,
        judged->mean != 0
            ? text_format(arena, " (%s)", label_in_unit(change / fabs(judged->mean), UNIT_SHARE, true).text)
            : "");
}

static size_t verdict_count(const Judgement *judgement, Verdict verdict) {
    size_t count = 0;
    for (size_t i = 0; i < judgement->metrics.count; i++) count += judgement->metrics.at[i].verdict == verdict;
    for (size_t i = 0; i < judgement->modules.count; i++) count += judgement->modules.at[i].verdict == verdict;
    return count;
}

/* Adds the first few of each of these verdicts, and counts the rest. */
static void clauses_add(const Judgement *judgement, Verdict of_metrics, Verdict of_modules, Text *text) {
    enum { MOST_CLAUSES = 3, MOST_OF_MODULES = 2 };
    size_t told = 0, all = verdict_count(judgement, of_metrics) + verdict_count(judgement, of_modules);
    for (size_t i = 0; i < judgement->modules.count && told < MOST_OF_MODULES; i++)
        if (judgement->modules.at[i].verdict == of_modules)
            text_addf(text, "%s%s", told++ ? "; " : "", judged_clause(text->arena, &judgement->modules.at[i], true));
    for (size_t i = 0; i < judgement->metrics.count && told < MOST_CLAUSES; i++)
        if (judgement->metrics.at[i].verdict == of_metrics)
            text_addf(text, "%s%s", told++ ? "; " : "", judged_clause(text->arena, &judgement->metrics.at[i], false));
    if (told < all) text_addf(text, "; and %zu more", all - told);
}

const char *judgement_sentence(Arena *arena, const Judgement *judgement) {
    Text text = {.arena = arena};
    text_add(&text, judgement->baseline->name);
    if (judgement->worst == VERDICT_MISSING) {
        text_add(&text, " cannot be judged: ");
        clauses_add(judgement, VERDICT_MISSING, VERDICT_COUNT, &text);
        text_add(&text, ". Record as for the baseline; if it is truly gone, make the baseline anew");
    } else if (judgement->worst <= VERDICT_NEW) {
        text_add(&text, " failed: ");
        clauses_add(judgement, VERDICT_REGRESSED, VERDICT_NEW, &text);
    } else {
        size_t gated = verdict_count(judgement, VERDICT_OK) + verdict_count(judgement, VERDICT_IMPROVED);
        text_addf(&text, " passed: no regression in %zu metric%s%s", gated, plural((int64_t)gated),
                  judgement->gates_modules ? ", and no new module" : "");
        text_add(&text, judgement->worst < VERDICT_OK ? ". Note that " : "");
        clauses_add(judgement, VERDICT_IMPROVED, VERDICT_GONE, &text);
    }
    text_add_char(&text, '.');
    return text_string(&text);
}

Sheet *verdicts_summary(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {{"name"},
                                          {"result"},
                                          {"runs", UNIT_COUNT},
                                          {"baseline_runs", UNIT_COUNT},
                                          {"regressions", UNIT_COUNT},
                                          {"new_modules", UNIT_COUNT},
                                          {"missing", UNIT_COUNT},
                                          {"lost_events", UNIT_COUNT},
                                          {"message"}};
    const Judgement *judgement = inquiry->state;
    int64_t lost_events = 0;
    for (size_t i = 0; i < judgement->run_count; i++) lost_events += judgement->runs[i].lost_events;
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, 1);
    SHEET_ADD(sheet, value_text(judgement->baseline->name),
              value_text(judgement->worst == VERDICT_MISSING ? "not judged"
                         : judgement->worst <= VERDICT_NEW   ? "failed"
                                                             : "passed"),
              value_uint(judgement->run_count), value_uint(judgement->baseline->runs.count),
              value_uint(verdict_count(judgement, VERDICT_REGRESSED)),
              value_uint(verdict_count(judgement, VERDICT_NEW)), value_uint(verdict_count(judgement, VERDICT_MISSING)),
              value_int(lost_events), value_text(judgement_sentence(inquiry->arena, judgement)));
    return sheet;
}

Sheet *verdicts_metrics(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {{"metric"},
                                          {"unit", UNIT_NONE, SHOW_DETAIL},
                                          {"direction", UNIT_NONE, SHOW_DETAIL},
                                          {"baseline", UNIT_OF_ROW},
                                          {"value", UNIT_OF_ROW, .heading = "new"},
                                          {"change", UNIT_OF_ROW, .is_change = true},
                                          {"change_share", UNIT_SHARE, .heading = "%", true},
                                          {"tolerance", UNIT_OF_ROW},
                                          {"verdict"}};
    const Judgement *judgement = inquiry->state;
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (size_t i = 0; i < judgement->metrics.count; i++) {
        const Judged *one = &judgement->metrics.at[i];
        SHEET_ADD(sheet, value_text(one->name), value_text(unit_name(one->unit)),
                  value_text(one->higher_is_better ? "higher" : "lower"), value_in_unit(one->mean, one->unit),
                  value_in_unit(one->value, one->unit), value_in_unit(one->value - one->mean, one->unit),
                  value_in_unit((one->value - one->mean) / fabs(one->mean), UNIT_RATE),
                  value_in_unit(one->tolerance, one->unit), value_text(verdict_name(one->verdict)));
    }
    return sheet;
}

Sheet *verdicts_modules(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {{"verdict"}, {"module"}};
    const Judgement *judgement = inquiry->state;
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (size_t i = 0; i < judgement->modules.count; i++)
        SHEET_ADD(sheet, value_text(verdict_name(judgement->modules.at[i].verdict)),
                  value_text(judgement->modules.at[i].name));
    return sheet;
}

Sheet *verdicts_notes(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {{"note"}};
    const Judgement *judgement = inquiry->state;
    const Baseline *baseline = judgement->baseline;
    Arena *arena = inquiry->arena;
    Sheet *sheet = SHEET_NEW(arena, columns, inquiry->limit);
    for (size_t i = 0; i < judgement->run_count; i++)
        if (judgement->runs[i].losses)
            SHEET_ADD(sheet, value_text(text_format(arena, "In %s, %s, so its figures may be too low.",
                                                    judgement->runs[i].path, judgement->runs[i].losses)));
    for (size_t i = 0; i < baseline->runs.count; i++)
        if (baseline->runs.at[i].lost_events > 0)
            SHEET_ADD(sheet, value_text(text_format(
                                 arena, "In the baseline's run %s, events were lost while recording (%s).",
                                 baseline->runs.at[i].trace, label_count(baseline->runs.at[i].lost_events).text)));
    if (baseline->runs.count < LEAST_RUNS)
        SHEET_ADD(sheet,
                  value_text(text_format(arena, "The baseline has only %zu run%s, so its tolerances are guesses.",
                                         baseline->runs.count, plural((int64_t)baseline->runs.count))));
    return sheet;
}
