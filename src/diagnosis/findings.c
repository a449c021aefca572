#include "diagnosis/findings.h"

#include <assert.h>

#include "analysis/profile/sites.h"
#include "analysis/tally.h"
#include "base/pipeline.h"
#include "diagnosis/breakdown.h"
#include "diagnosis/drilldown.h"
#include "diagnosis/rules.h"
#include "diagnosis/sentence.h"
#include "model/java.h"
#include "model/stacks.h"

static const Rule *const rules[] = {RULES(RULE_ADDRESS)};

Parts findings_needs(void) {
    Parts needs = PART(WHY);
    for (size_t i = 0; i < COUNT_OF(rules); i++) needs |= rules[i]->needs;
    return needs;
}

/* One call of a rule's `find`, with memory of its own so that all can run side by side. */
typedef struct {
    const Rule *rule; /* NULL for making the diagnosis itself */
    AnalysisContext context;
    Diagnosis *diagnosis;
    FindingVec found;
} RuleRun;

static void rule_run(void *runs, size_t index) {
    RuleRun *run = ((RuleRun **)runs)[index];
    if (run->rule)
        run->rule->find(&run->context, run->rule->stands_alone ? NULL : run->diagnosis, &run->found);
    else
        *run->diagnosis = diagnosis_new(&run->context);
}

static bool rule_has_input(const Trace *trace, const Rule *rule) {
    assert(rule->needs && (trace->built & rule->needs) == rule->needs);
    for (TableId id = 0; id < TABLE_COUNT; id++)
        if ((table_decls[id].part & rule->needs) && trace_table(trace, id)->count > 0) return true;
    return false;
}

/* Fills `diagnosis`. */
static FindingVec findings_collect(Arena *arena, const Trace *trace, Diagnosis *diagnosis) {
    RuleRun runs[1 + COUNT_OF(rules)] = {{NULL, context_new(arena_new(arena), trace), diagnosis}};
    size_t count = 1;
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        bool is_planned = false;
        for (size_t k = 1; k < count; k++) is_planned |= runs[k].rule->find == rules[i]->find;
        if (!is_planned && rule_has_input(trace, rules[i]))
            runs[count++] = (RuleRun){rules[i], context_new(arena_new(arena), trace), diagnosis};
    }
    for (int is_late = false; is_late <= true; is_late++) {
        RuleRun *due[COUNT_OF(runs)];
        size_t due_count = 0;
        for (size_t i = 0; i < count; i++)
            if ((runs[i].rule && !runs[i].rule->stands_alone) == is_late) due[due_count++] = &runs[i];
        pipeline_each(arena, trace->jobs, due_count, rule_run, due);
    }
    FindingVec found = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < runs[i].found.count; k++) *VEC_ADD(arena, &found) = runs[i].found.at[k];
    return found;
}

/* Whether another finding tells better of the same time. */
static bool finding_gives_way(const Trace *trace, const Finding *finding, const Finding *other) {
    if (other->rule == &rule_allocation_churn)
        return finding->upid == other->upid && finding->rule != &rule_allocation_churn &&
               finding->rule != &rule_gc_long_pause &&
               (finding->cause == CAUSE_ALLOC || finding->cause == CAUSE_FAULTS ||
                (finding->cause == CAUSE_CPU && finding->site != NONE &&
                 site_runs_as(trace, other->site, site_label(trace, finding->site))));
    if (finding->rule == &rule_allocation_churn) return false;
    if (finding->cause != CAUSE_ALLOC && process_is_java(trace, finding->upid)) /* its events leave out too much */
        return finding->rule->is_from_runtime && other->is_on_path && finding->upid == other->upid &&
               finding->cause == other->cause;
    if (finding->rule == &rule_slow_await && finding->severity == SEVERITY_INFO)
        return other->severity != SEVERITY_INFO && !other->ranks_last;
    if (other->rule == &rule_heap_growth)
        return finding->upid == other->upid && (finding->rule == &rule_gc_time || finding->rule == &rule_gc_long_pause);
    if (other->rule == &rule_large_objects)
        return finding != other && finding->upid == other->upid && finding->cause != CAUSE_LEAK &&
               (finding->cause == CAUSE_ALLOC || finding->cause == CAUSE_FAULTS ||
                (finding->culprit && other->culprit && strcmp(finding->culprit, other->culprit) == 0));
    if (other->rule == &rule_exceptions && (finding->rule == &rule_request_time || finding->rule == &rule_slow_await) &&
        finding->culprit && other->culprit && strcmp(finding->culprit, other->culprit) == 0)
        return true;
    if (finding->rule == &rule_slow_startup || other->rule == &rule_slow_startup) return false;
    if (finding->cause == CAUSE_LOCK && (finding->rule == &rule_request_time || finding->rule == &rule_queued_await))
        return false;
    if (finding->rule == &rule_dominant_slice)
        return other->rule->knows_producer || (other->is_on_path && other->site != NONE);
    if (other->rule == &rule_hitch && finding->rule == &rule_slow_slice)
        return other->cause != CAUSE_NONE && span_dur(span_clip(finding->focus, other->focus)) >
                                                 MAX(span_dur(finding->focus), span_dur(other->focus)) / 2;
    if (other->rule == &rule_hitch)
        return finding->is_on_path && finding->cause == other->cause && finding->site == other->site;
    return finding->upid == other->upid && finding->cause == other->cause && finding->cause != CAUSE_CPU &&
           finding->cause != CAUSE_NONE &&
           (finding->is_on_path ? other->rule->is_from_runtime
                                : other->is_on_path && !finding->rule->is_from_runtime && finding->rule != &rule_hitch);
}

/* Any service compiles as it warms up, has threads that spin or wait, and has some requests that take longer. A JVM's
 * own threads wait for its locks. */
static bool finding_is_usual(const Trace *trace, const Diagnosis *diagnosis, const Finding *finding) {
    const Rule *rule = finding->rule;
    const Service *service = &diagnosis->service;
    if (rule == &rule_lock_waits && process_is_java(trace, finding->upid) && diagnosis_has_path(diagnosis) &&
        !diagnosis->workload.sampled)
        return true;
    if (!diagnosis_has_requests(diagnosis)) return false;
    bool is_followed = service->blames.path.unknown_dur < service->blames.path.dur / 2;
    return rule == &rule_slow_slice || rule == &rule_dominant_slice ||
           (finding->upid == service->upid &&
            (rule == &rule_jit_time || rule == &rule_heavy_migration || (rule == &rule_lock_waits && is_followed) ||
             (rule == &rule_hot_function && (is_followed || finding->site == NONE))));
}

/* Leaves out the recorder, and what another finding says better. A process that holds nothing up ranks last. */
static FindingVec findings_weed(const AnalysisContext *context, const Diagnosis *diagnosis, FindingVec found) {
    FindingVec kept = {0}, rivals = {0};
    VEC_EACH(Finding *const, finding, found) {
        if (finding_is_usual(context->trace, diagnosis, *finding)) continue;
        if ((*finding)->is_on_path || (*finding)->rule == &rule_hitch || (*finding)->rule->knows_producer ||
            (*finding)->rule == &rule_heap_growth ||
            ((*finding)->rule->is_from_runtime &&
             (diagnosis_has_path(diagnosis) || diagnosis_has_requests(diagnosis)) &&
             diagnosis_is_about(diagnosis, (*finding)->upid)))
            *VEC_ADD(context->arena, &rivals) = *finding;
    }
    for (size_t i = 0; i < found.count; i++) {
        Finding *finding = found.at[i];
        bool is_kept =
            !process_is_recorder(context, finding->upid) && !finding_is_usual(context->trace, diagnosis, finding);
        VEC_EACH(Finding *const, rival, rivals) is_kept &= !finding_gives_way(context->trace, finding, *rival);
        if (!is_kept) continue;
        if (finding->stake_dur != NULL_INT && finding->stake_dur < NS_PER_MS && finding->rule != &rule_failed_spans)
            finding->severity = SEVERITY_INFO;
        finding->ranks_last |= !finding->is_on_path && finding->rule != &rule_hitch &&
                               finding->rule != &rule_slow_frames && !diagnosis_is_about(diagnosis, finding->upid);
        finding->ranks_last |= (finding->rule == &rule_lock_waits || finding->rule == &rule_exceptions) &&
                               diagnosis_has_path(diagnosis) && process_is_java(context->trace, finding->upid);
        if (finding->ranks_last) finding->rank_dur += INT64_MIN + 1;
        *VEC_ADD(context->arena, &kept) = finding;
    }
    return kept;
}

static void place_store(Trace *trace, uint32_t row, const Finding *finding) {
    FindingTable *rows = &trace->finding;
    Location place = finding->site == NONE ? (Location){.file = trace_intern(trace, finding->file), finding->line}
                                           : stack_location(trace, &trace->stack, finding->site);
    rows->culprit[row] = trace_intern(trace, finding->culprit);
    rows->file[row] = place.file;
    if (place.line) rows->line[row] = place.line;
    rows->site_id[row] = finding->site;
    rows->upid[row] = finding->upid;
    rows->utid[row] = finding->utid;
    rows->stack_id[row] = finding->stack == NONE ? finding->site : finding->stack;
}

/* `others` is how many more processes of the same program have the same finding. */
static void finding_store(Trace *trace, const AnalysisContext *context, const Finding *finding, uint32_t others) {
    FindingTable *rows = &trace->finding;
    uint32_t row = finding_add(rows);
    rows->rank[row] = row + 1;
    rows->rank_dur[row] = finding->rank_dur;
    rows->rule[row] = trace_intern(trace, finding->rule->name);
    rows->severity[row] = (uint8_t)finding->severity;
    rows->cause[row] = (uint8_t)finding->cause;
    rows->advice[row] = trace_intern(trace, finding->advice);
    rows->stake_dur[row] = finding->stake_dur;
    rows->share[row] = finding_share(finding);
    rows->on_path[row] = finding->is_on_path || finding->rule == &rule_critical_processes;
    place_store(trace, row, finding);
    if (span_dur(finding->focus) > 0) {
        rows->focus_ts[row] = finding->focus.start_ts;
        rows->focus_dur[row] = span_dur(finding->focus);
    }
    const char *message = finding_sentence(context, finding);
    if (others)
        message = text_format(context->arena, "%s The same holds for %u more process%s of that name.", message, others,
                              others > 1 ? "es" : "");
    rows->message[row] = trace_intern(trace, message);
    breakdown_store(trace, row, finding);
    drilldown_store(context->arena, trace, row, finding);
    rows->command[row] = trace_intern(trace, drilldown_shell_line(context->arena, trace, row, " TRACE"));
}

void findings_tabulate(Trace *trace) {
    AnalysisContext context = context_new(arena_new(trace->arena), trace);
    Arena *arena = context.arena;
    Diagnosis diagnosis;
    FindingVec found = findings_weed(&context, &diagnosis, findings_collect(arena, trace, &diagnosis));
    int64_t *rank_durs = ARENA_ARRAY(arena, int64_t, found.count);
    for (size_t i = 0; i < found.count; i++) rank_durs[i] = found.at[i]->rank_dur;
    IndexVec order = order_descending(arena, rank_durs, found.count), shown = {0};
    uint32_t *others = ARENA_ARRAY(arena, uint32_t, found.count);
    Map firsts = {arena}; /* one condition is one finding, however many processes of a program have it */
    VEC_EACH(const uint32_t, index, order) {
        const Finding *finding = found.at[*index];
        Str program = finding->upid == NONE || finding->is_on_path ? STR_NULL : trace->process.name[finding->upid];
        uint32_t *first = program ? map_at(&firsts, program, (uintptr_t)finding->rule) : &(uint32_t){NONE};
        if (*first != NONE && found.at[*first]->upid != finding->upid)
            others[*first]++;
        else
            *VEC_ADD(arena, &shown) = *first = *index;
    }
    unaccounted_tabulate(trace, &context, &diagnosis);
    VEC_EACH(const uint32_t, index, shown) finding_store(trace, &context, found.at[*index], others[*index]);
    arena_free(arena);
}
