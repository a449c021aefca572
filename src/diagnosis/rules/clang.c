/* Rules about clang's -ftime-trace, whose slices name a header or a template in their argument `detail`. */
#include "analysis/slice_choice.h"
#include "analysis/tally.h"
#include "base/intern.h"
#include "decode/payload/args.h"
#include "diagnosis/breakdown.h"
#include "diagnosis/rules.h"

typedef struct {
    int64_t dur, count;
    uint32_t longest; /* its slice */
} DetailTotal;

typedef struct {
    const Rule *rule;
    const char *const *names; /* of its slices */
    Interner details;
    VEC(DetailTotal) totals;
    int64_t *reach_ts; /* by process: the end of the last that lies in no other */
    int64_t dur;
} DetailTally;

/* A header counts with those that it includes, and a template with all its instances. */
static void slice_take(const AnalysisContext *context, Payload *payload, DetailTally *tally, uint32_t row) {
    const Trace *trace = context->trace;
    const SliceTable *slices = &trace->slice;
    int64_t *reach_ts = &tally->reach_ts[trace->track.upid[slices->track_id[row]]];
    if (slices->ts[row] < *reach_ts) return;
    *reach_ts = slices->ts[row] + slices->dur[row];
    Value detail = args_value(payload, trace, slices->arg_set_id[row], "detail");
    if (detail.kind != VALUE_TEXT) return;
    size_t size = tally->rule == &rule_slow_template ? strcspn(detail.text, "<") : strlen(detail.text);
    uint32_t index =
        intern_add(&tally->details, (Bytes){(const uint8_t *)detail.text, size ? size : strlen(detail.text)});
    DetailTotal *total = VEC_AT(context->arena, &tally->totals, index);
    int64_t dur = scope_clip(&context->scope, slices->ts[row], slices->dur[row]);
    if (total->count++ == 0 || slices->dur[row] > slices->dur[total->longest]) total->longest = row;
    total->dur += dur;
    tally->dur += dur;
}

static void details_breakdown_add(const AnalysisContext *context, const DetailTally *tally, Finding *finding) {
    int64_t *durs = ARENA_ARRAY(context->arena, int64_t, tally->totals.count);
    for (size_t i = 0; i < tally->totals.count; i++) durs[i] = tally->totals.at[i].dur;
    IndexVec order = order_descending(context->arena, durs, tally->totals.count);
    Breakdown breakdown = {
        finding, tally->rule == &rule_slow_header ? "The compilation, by header" : "The compilation, by template",
        UNIT_DUR, finding->whole_dur};
    for (size_t i = 0; i < order.count && breakdown_has_room(&breakdown, false); i++)
        breakdown_add(&breakdown, arena_copy(context->arena, tally->details.items.at[order.at[i]]), durs[order.at[i]],
                      i == 0)
            ->count = tally->totals.at[order.at[i]].count;
}

static void tally_review(const AnalysisContext *context, const DetailTally *tally, int64_t compile_dur,
                         FindingVec *found) {
    const double least_share = 0.05, warning_share = 0.2;
    const DetailTotal *best = NULL;
    VEC_EACH(const DetailTotal, total, tally->totals) best = !best || total->dur > best->dur ? total : best;
    if (!best || !stake_matters(context, best->dur, compile_dur, least_share)) return;
    const SliceTable *slices = &context->trace->slice;
    const char *detail = arena_copy(context->arena, tally->details.items.at[best - tally->totals.at]);
    Finding *finding = finding_new(context, found, tally->rule, NONE, best->dur, "tree");
    finding->culprit = tally->rule == &rule_slow_header ? text_file_name(detail) : detail;
    finding->file = tally->rule == &rule_slow_header ? detail : NULL;
    finding->whole_dur = compile_dur;
    if (finding_share(finding) < warning_share) finding->severity = SEVERITY_INFO;
    finding->focus = finding->drilldown.time = span_from(slices->ts[best->longest], slices->dur[best->longest]);
    evidence_count(finding, "count", best->count);
    evidence_share(finding, "all_share", ratio_of(tally->dur, compile_dur));
    details_breakdown_add(context, tally, finding);
}

static void find_in_compilation(const AnalysisContext *context, UNUSED const Diagnosis *diagnosis, FindingVec *found) {
    static const char *const headers[] = {"Source", NULL}, *const templates[] = {"InstantiateFunction",
                                                                                 "InstantiateClass", NULL};
    const Trace *trace = context->trace;
    Arena *arena = context->arena;
    Str whole = strings_find(&trace->strings, bytes_of("ExecuteCompiler"));
    if (!whole) return;
    DetailTally tallies[] = {{&rule_slow_header, headers, {arena}}, {&rule_slow_template, templates, {arena}}};
    for (size_t i = 0; i < COUNT_OF(tallies); i++)
        tallies[i].reach_ts = ARENA_ARRAY(arena, int64_t, trace->process.table.count);
    Payload payload;
    payload_init(&payload, arena);
    int64_t compile_dur = 0;
    SliceChoice choice = slice_choice_new(context, ALL_SLICES, false);
    EACH_CHOSEN_SLICE(row, choice) {
        if (trace->slice.name[row] == whole)
            compile_dur += scope_clip(&context->scope, trace->slice.ts[row], trace->slice.dur[row]);
        for (size_t i = 0; i < COUNT_OF(tallies); i++)
            if (name_list_has(tallies[i].names, trace_text(trace, trace->slice.name[row])))
                slice_take(context, &payload, &tallies[i], row);
    }
    for (size_t i = 0; i < COUNT_OF(tallies); i++) tally_review(context, &tallies[i], compile_dur, found);
}

const Rule rule_slow_header = {
    .name = "slow_header",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_CPU,
    .advice = "Include it only where it is needed, or precompile it.",
    .needs = PART(SLICES),
    .knows_producer = true,
    .help = "In clang's time trace, one header takes much of the compilation.",
    .threshold = "with those that it includes it takes 5%; a warning from 20%",
    .stake = "that time",
    .sentence =
        "The header {culprit} takes {stake_share} of the compilation ({stake}), with those that it includes; all headers take {all_share}.",
    .stands_alone = true,
    .find = find_in_compilation,
};

const Rule rule_slow_template = {
    .name = "slow_template",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_CPU,
    .advice = "Use it with fewer types, or declare its instances `extern template` and make them once.",
    .needs = PART(SLICES),
    .knows_producer = true,
    .help = "In clang's time trace, one template takes much of the compilation.",
    .threshold = "its instances take 5%; a warning from 20%",
    .stake = "that time",
    .sentence =
        "The template {culprit} takes {stake_share} of the compilation ({stake}), in {count} instance{count?|s}; all templates take {all_share}.",
    .stands_alone = true,
    .find = find_in_compilation,
};
