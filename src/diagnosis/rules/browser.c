/* Rules about the traces of Chromium and Firefox. A page answers no input while a task runs on its main thread. */
#include "analysis/profile/sites.h"
#include "analysis/tally.h"
#include "base/intern.h"
#include "decode/payload/args.h"
#include "diagnosis/blame_words.h"
#include "diagnosis/breakdown.h"
#include "diagnosis/rules.h"
#include "model/slices.h"

enum { LONG_TASK_NS = 50 * NS_PER_MS };

typedef struct {
    const char *function, *url; /* each may be NULL */
    uint32_t line;
    int64_t dur;
} Script;

typedef struct {
    bool is_main; /* of a page */
    Span task;    /* its last long one */
    int64_t script_end_ts, named_end_ts;
} PageThread;

typedef struct {
    const AnalysisContext *context;
    Payload payload;
    RunningSpanVec tasks;
    PageThread *threads;
    Interner names;
    VEC(Script) scripts;
    Tally slices; /* their self time, by name */
    int64_t dur, script_dur;
    uint32_t longest;
} TaskReview;

static const char *text_arg(TaskReview *review, uint32_t row, const char *const *keys) {
    const Trace *trace = review->context->trace;
    for (; *keys; keys++) {
        Value value = args_value(&review->payload, trace, trace->slice.arg_set_id[row], *keys);
        if (value.kind == VALUE_TEXT && *value.text) return arena_copy(review->context->arena, bytes_of(value.text));
    }
    return NULL;
}

/* Returns whether the slice names its script. A query may hold secrets. */
static bool script_take(TaskReview *review, uint32_t row) {
    static const char *const functions[] = {"data.functionName", NULL}, *const urls[] = {"data.url", "data.scriptName",
                                                                                         "fileName", NULL};
    const Trace *trace = review->context->trace;
    Arena *arena = review->context->arena;
    Script script = {text_arg(review, row, functions), text_arg(review, row, urls)};
    Value line = args_value(&review->payload, trace, trace->slice.arg_set_id[row], "data.lineNumber");
    if (script.url) script.url = arena_copy(arena, (Bytes){(const uint8_t *)script.url, strcspn(script.url, "?#")});
    if (script.url && line.kind == VALUE_INT && line.integer > 0) script.line = (uint32_t)MIN(line.integer, INT32_MAX);
    if (!script.function && !script.url) return false;
    uint32_t index =
        intern_add(&review->names, bytes_of(text_format(arena, "%s %s %u", script.function ? script.function : "",
                                                        script.url ? script.url : "", script.line)));
    script.dur = VEC_AT(arena, &review->scripts, index)->dur + trace->slice.dur[row];
    review->scripts.at[index] = script;
    return true;
}

static void slice_take(TaskReview *review, uint32_t row, uint32_t utid) {
    static const char *const tasks[] = {"*RunTask*", "*ProcessTaskFromWorkQueue*", "LongTask", NULL},
                             *const scripts[] = {"FunctionCall",      "EvaluateScript", "v8.run", "v8.callFunction",
                                                 "v8.evaluateModule", "RunMicrotasks",  NULL};
    const AnalysisContext *context = review->context;
    const SliceTable *slices = &context->trace->slice;
    const char *name = trace_text(context->trace, slices->name[row]);
    Span span = span_from(slices->ts[row], slices->dur[row]);
    PageThread *thread = &review->threads[utid];
    if (span.start_ts >= thread->task.end_ts || span_dur(thread->task) == 0) {
        if (slices->dur[row] < LONG_TASK_NS || slices->repaired[row] || !name_list_has(tasks, name) ||
            !scope_meets(&context->scope, span.start_ts, slices->dur[row]))
            return;
        *VEC_ADD(context->arena, &review->tasks) = (RunningSpan){span, utid};
        *thread = (PageThread){true, span, span.start_ts, span.start_ts};
        review->dur += slices->dur[row];
        if (review->longest == NONE || slices->dur[row] > slices->dur[review->longest]) review->longest = row;
    }
    tally_add(&review->slices, slices->name[row], slices->self_dur[row], row);
    if (!name_list_has(scripts, name)) return;
    if (span.start_ts >= thread->script_end_ts)
        thread->script_end_ts = span.end_ts, review->script_dur += span_dur(span);
    if (span.start_ts >= thread->named_end_ts && script_take(review, row)) thread->named_end_ts = span.end_ts;
}

/* Samples name the innermost function; slices only that which the browser called. Returns its time. */
static int64_t sampled_blame(TaskReview *review, Finding *finding) {
    const AnalysisContext *context = review->context;
    Callees callees = callees_new(context->arena, context->trace);
    RunningPartVec parts = running_split(context, &callees, review->tasks, NULL);
    Tally functions = tally_new(context->arena);
    VEC_EACH(const RunningPart, part, parts) {
        uint32_t own = callees_of(&callees, part->stack).own;
        if (own != NONE)
            tally_add(&functions, pair_key(context->trace->stack.module[own], site_label(context->trace, own)),
                      part->dur, own);
    }
    tally_sort(&functions, TALLY_BY_SUM);
    if (functions.count == 0 || functions.groups.at->sum < review->dur / 5) return 0;
    finding->site = functions.groups.at->max_row;
    finding->culprit = trace_text(context->trace, key_low(functions.groups.at->key));
    evidence_text(finding, "who", site_phrase(context, finding->site));
    Breakdown breakdown = {finding, "The long tasks, by own function", UNIT_DUR, review->dur};
    for (size_t i = 0; i < functions.groups.count && breakdown_has_room(&breakdown, false); i++) {
        const Group *function = &functions.groups.at[i];
        breakdown_add(&breakdown, site_phrase(context, function->max_row), function->sum, i == 0)->site =
            function->max_row;
    }
    return functions.groups.at->sum;
}

static const char *script_file(const Script *script) {
    return !script->url ? NULL : *text_file_name(script->url) ? text_file_name(script->url) : script->url;
}

static const char *script_phrase(Arena *arena, const Script *script) {
    const char *file = script_file(script);
    if (file && script->line) file = text_format(arena, "%s:%u", file, script->line);
    return !script->function ? file : file ? text_format(arena, "%s (%s)", script->function, file) : script->function;
}

static int64_t scripts_blame(TaskReview *review, IndexVec order, Finding *finding) {
    const Script *best = &review->scripts.at[order.at[0]];
    finding->culprit = best->function ? best->function : script_file(best);
    finding->file = best->url;
    finding->line = best->line;
    evidence_text(finding, "who", script_phrase(finding->arena, best));
    Breakdown breakdown = {finding, "The long tasks, by script", UNIT_DUR, review->dur};
    for (size_t i = 0; i < order.count && breakdown_has_room(&breakdown, false); i++) {
        const Script *script = &review->scripts.at[order.at[i]];
        breakdown_add(&breakdown, script_phrase(finding->arena, script), script->dur, i == 0);
    }
    return best->dur;
}

static int64_t sliced_blame(TaskReview *review, Finding *finding) {
    const Trace *trace = review->context->trace;
    int64_t *durs = ARENA_ARRAY(finding->arena, int64_t, review->scripts.count + 1);
    for (size_t i = 0; i < review->scripts.count; i++) durs[i] = review->scripts.at[i].dur;
    IndexVec order = order_descending(finding->arena, durs, review->scripts.count);
    const Script *best = order.count ? &review->scripts.at[order.at[0]] : NULL;
    tally_sort(&review->slices, TALLY_BY_SUM);
    const Group *slice = review->slices.groups.at;
    if ((!best || best->dur < review->script_dur / 4) && review->script_dur > slice->sum) {
        const char *who = best ? "Script of many functions" : "Script that the trace does not name";
        int64_t dur = review->script_dur;
        evidence_text(finding, "who", who);
        finding->advice = "Record with the Performance panel, whose samples name the functions.";
        breakdown_add(&(Breakdown){finding, "The long tasks", UNIT_DUR, review->dur}, who, dur, true);
        review->script_dur = 0;
        return dur;
    }
    if (best && best->dur >= slice->sum / 2) return scripts_blame(review, order, finding);
    evidence_text(finding, "who", finding->culprit = trace_text(trace, key_low(slice->key)));
    Breakdown breakdown = {finding, "The long tasks, by the self time of their slices", UNIT_DUR, review->dur};
    TALLY_EACH(group, review->slices) {
        breakdown_add(&breakdown, trace_text(trace, key_low(group->key)), group->sum, group == slice)->count =
            group->count;
    }
    return slice->sum;
}

/* All of Firefox's processes have a main thread of one name, so a page's is known by running the user's code. */
static bool page_threads_mark(const AnalysisContext *context, PageThread *threads) {
    const Trace *trace = context->trace;
    Str chromium = strings_find(&trace->strings, bytes_of("CrRendererMain")),
        firefox = strings_find(&trace->strings, bytes_of("GeckoMain"));
    for (uint32_t utid = 0; chromium && utid < trace->thread.table.count; utid++)
        threads[utid].is_main = trace->thread.name[utid] == chromium;
    if (!firefox) return chromium;
    Str browser = strings_find(&trace->strings, bytes_of("Parent Process"));
    Callees callees = callees_new(context->arena, trace);
    for (uint32_t row = 0; row < trace->sample.table.count; row++) {
        uint32_t utid = trace->sample.utid[row], stack = trace->sample.stack_id[row];
        if (utid != NONE && stack != NONE && trace->thread.name[utid] == firefox &&
            !(browser && trace->process.name[trace->thread.upid[utid]] == browser))
            threads[utid].is_main |= callees_of(&callees, stack).own != NONE;
    }
    return true;
}

static void find_long_tasks(const AnalysisContext *context, UNUSED const Diagnosis *diagnosis, FindingVec *found) {
    const Trace *trace = context->trace;
    Arena *arena = context->arena;
    TaskReview review = {context,
                         .threads = ARENA_ARRAY(arena, PageThread, trace->thread.table.count),
                         {arena},
                         .slices = tally_new(arena),
                         .longest = NONE};
    if (!page_threads_mark(context, review.threads)) return;
    payload_init(&review.payload, arena);
    const bool *is_threads = tracks_of_threads(arena, trace);
    for (uint32_t row = 0; row < trace->slice.table.count; row++) {
        uint32_t track = trace->slice.track_id[row], utid = trace->track.utid[track];
        if (is_threads[track] && review.threads[utid].is_main && scope_has_thread(&context->scope, utid))
            slice_take(&review, row, utid);
    }
    if (review.tasks.count == 0) return;
    Finding *finding = finding_new(context, found, &rule_long_tasks, NONE, review.dur, "tree");
    finding->utid = trace->track.utid[trace->slice.track_id[review.longest]];
    finding->focus = finding->drilldown.time =
        span_from(trace->slice.ts[review.longest], trace->slice.dur[review.longest]);
    finding->drilldown.options[0] = (DrilldownOption){"thread", trace_text(trace, trace->thread.name[finding->utid])};
    finding->rank_dur =
        MIN(review.dur, TS_LIMIT) + MIN(finding->whole_dur, TS_LIMIT); /* a page's user waits for nothing else */
    int64_t dur = sampled_blame(&review, finding);
    evidence_share(finding, "culprit_share", ratio_of(dur ? dur : sliced_blame(&review, finding), review.dur));
    evidence_count(finding, "count", (int64_t)review.tasks.count);
    if (review.script_dur > 0) evidence_share(finding, "script_share", ratio_of(review.script_dur, review.dur));
}

const Rule rule_long_tasks = {
    .name = "long_tasks",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_CPU,
    .advice = "Break that work into shorter tasks, or move it to a worker.",
    .needs = PART(SLICES),
    .knows_producer = true,
    .help = "Tasks keep a page's main thread from answering. It ranks first.",
    .threshold =
        "a task of Chromium's `CrRendererMain`, or of a `GeckoMain` of Firefox that runs own code, takes 50 ms",
    .stake = "those tasks",
    .sentence =
        "{who} takes {culprit_share} of the {count?long task that blocks|{count} long tasks that block} the page's main thread for {stake}"
        "[; scripts take {script_share} in all]. The longest, at {focus_ts}, took {focus_dur}.",
    .stands_alone = true,
    .find = find_long_tasks,
};
