/* The rule about a service's start-up. */
#include "analysis/tally.h"
#include "diagnosis/blame_words.h"
#include "diagnosis/breakdown.h"
#include "diagnosis/rules.h"

/* Until the server says that it is ready, or else serves a request. */
static Span startup_span(const Trace *trace, uint32_t upid) {
    const AsyncEventTable *events = &trace->async_event;
    for (uint32_t row = 0; row < events->table.count; row++) {
        bool is_ready = events->kind[row] == ASYNC_SERVER_READY;
        if (trace->thread.upid[events->utid[row]] == upid && (is_ready || events->kind[row] == ASYNC_REQUEST_START))
            return is_ready || trace->process.recorded[upid] == RECORDED_WHOLE
                       ? (Span){trace->process.first_ts[upid], events->ts[row]}
                       : (Span){0};
    }
    return (Span){0};
}

/* With no switches, samples share out the main thread's time. */
static CriticalPath startup_path(const AnalysisContext *context, const Diagnosis *diagnosis, Callees *callees,
                                 ThreadSpan start) {
    Workload workload = diagnosis->workload;
    workload.is_whole = true;
    if (diagnosis_has_path(diagnosis))
        return critical_path_find(context, &workload, callees, (ThreadSpanVec){&start, 1});
    CriticalPath path = {.dur = span_dur(start.span)};
    RunningPartVec parts =
        running_split(context, callees, (RunningSpanVec){&(RunningSpan){start.span, start.utid}, 1}, NULL);
    VEC_EACH(const RunningPart, part, parts)
        *VEC_ADD(context->arena, &path.costs) = (PathCost){
            {ACTIVITY_RUNNING, part->cause, start.utid, part->stack, NONE, NONE, NONE}, part->dur, part->samples};
    return path;
}

/* Only the awaits, since the main thread's path has the rest. */
static CriticalPath awaits_path(const AnalysisContext *context, Callees *callees, uint32_t upid) {
    const Trace *trace = context->trace;
    uint32_t *groups = part_groups_new(context);
    for (uint32_t row = 0; row < trace->operation.table.count; row++)
        if (trace->operation.kind[row] == OPERATION_STARTUP && trace->operation.upid[row] == upid)
            part_groups_set(trace, groups, row, 0);
    OperationTimeVec all = operation_times(context, callees, groups), awaits = {0};
    VEC_EACH(const OperationTime, time, all) {
        /* A delay that nothing awaits in turn is a background worker's. */
        if (time->kind == TIME_AWAITING &&
            (trace->task_wait.outer_id[time->task_wait] != NONE || time->cause != CAUSE_SLEEP))
            *VEC_ADD(context->arena, &awaits) = *time;
    }
    return path_of_operations(context, upid, (RouteVec){0}, awaits);
}

/* Building the host takes a few tenths of a second in any service, under its `Main`. Returns whether it has made a
 * finding. */
static bool startup_review(const AnalysisContext *context, const Diagnosis *diagnosis, ThreadSpan start, bool of_awaits,
                           FindingVec *found) {
    enum { LEAST_NS = 400 * NS_PER_MS, LEAST_NS_OF_MAIN = 2 * NS_PER_SECOND };
    const double least_share = 0.4;
    const Trace *trace = context->trace;
    Callees callees = callees_new(context->arena, trace);
    Blames blames = blames_find(context, &callees,
                                of_awaits ? awaits_path(context, &callees, trace->thread.upid[start.utid])
                                          : startup_path(context, diagnosis, &callees, start));
    Tally culprits = tally_new(context->arena);
    VEC_EACH(const Blame, blame, blames.blames) {
        if (blame->site != NONE && blame->cause != CAUSE_JIT && blame->activity != ACTIVITY_IDLE)
            tally_add(&culprits, blame->culprit, blame->dur, (uint32_t)(blame - blames.blames.at));
    }
    tally_sort(&culprits, TALLY_BY_SUM);
    const Group *worst = culprits.groups.at;
    if (!worst || ratio_of(worst->sum, span_dur(start.span)) < least_share) return false;
    const Blame *blame = &blames.blames.at[worst->max_row];
    bool is_host = strstr(trace_text(trace, blame->culprit), "Main") && blame->cause != CAUSE_SLEEP && !of_awaits;
    if (worst->sum < (is_host ? LEAST_NS_OF_MAIN : LEAST_NS)) return false;
    Finding *finding =
        finding_new(context, found, &rule_slow_startup, trace->thread.upid[start.utid], worst->sum, "tree");
    finding_blame(context, diagnosis, &blames, blame, finding);
    finding->advice = rule_slow_startup.advice;
    finding->is_on_path = true;
    finding->whole_dur = span_dur(finding->focus = finding->drilldown.time = start.span);
    finding->drilldown.options[0] = (DrilldownOption){"weight", "wall"};
    Breakdown breakdown = {finding, "The start-up, by own function", UNIT_DUR, finding->whole_dur};
    TALLY_EACH(culprit, culprits) {
        breakdown_add_blame(context, &breakdown, &blames.blames.at[culprit->max_row], culprit->sum, culprit == worst);
    }
    return true;
}

static void find_slow_startup(const AnalysisContext *context, const Diagnosis *diagnosis, FindingVec *found) {
    const Trace *trace = context->trace;
    for (uint32_t utid = 0; utid < trace->thread.table.count && trace->async_event.table.count > 0; utid++) {
        uint32_t upid = trace->thread.upid[utid];
        if (trace->thread.tid[utid] != trace->process.pid[upid] || context->scope.has_request ||
            !scope_has_thread(&context->scope, utid))
            continue;
        Span span = span_clip(startup_span(trace, upid), scope_span(trace));
        if (span_dur(span) > 0 && !startup_review(context, diagnosis, (ThreadSpan){span, utid}, true, found))
            startup_review(context, diagnosis, (ThreadSpan){span, utid}, false, found);
    }
}

const Rule rule_slow_startup = {
    .name = "slow_startup",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_NONE,
    .advice = "Do that once and keep the result, or do it when it is first needed.",
    .needs = PART(OPERATION),
    .help = "One function holds up the start of a service.",
    .threshold = "it takes 40% of the start-up and 400 ms, or 2 s if it is `Main`. The JIT does not count",
    .stake = "that time",
    .sentence = "{who} {does} for {stake_share} of the service's start-up, which takes {focus_dur}" BLAME_DETAIL ".",
    .find = find_slow_startup,
};
