#include "report/step_table.h"

#include "analysis/profile/sites.h"
#include "analysis/requests/parts.h"
#include "diagnosis/blame_words.h"

const char *step_does(const PathStep *step) {
    if (step->span_plus_1) return step->cause == CAUSE_WAIT ? "waits" : "own time";
    if (step->activity == ACTIVITY_UNKNOWN) return "is not recorded";
    if (step->activity == ACTIVITY_READY) return step->task != NONE ? "waits to start" : "waits for a core";
    if (step->activity == ACTIVITY_AWAITING && step->cause == CAUSE_WAIT) return "awaits";
    if (step->activity == ACTIVITY_WAITING && step->cause == CAUSE_ALLOC) return "waits for a collection";
    return blame_does(&(Blame){step->cause, step->activity, .dur = 1, .waited_dur = 1, .stack = step->wait});
}

uint32_t step_stack(Explainer *explainer, Arena *arena, const PathStep *step) {
    const Trace *trace = explainer->history.context.trace;
    if (step->wait != NONE) return trace->wait.stack_id[step->wait];
    if (step->task_wait != NONE) return task_wait_site(trace, step->task_wait);
    if (step->activity != ACTIVITY_RUNNING || step->utid == NONE) return NONE;
    IndexVec samples = history_of_thread(&explainer->history, arena, TABLE_SAMPLE, step->utid, step->span);
    return samples.count ? trace->sample.stack_id[samples.at[samples.count / 2]] : NONE;
}

Str step_object(const Trace *trace, const PathStep *step) {
    if (step->span_plus_1) return trace->span_node.place[step->span_plus_1 - 1];
    uint32_t call = task_wait_call(trace, step->task_wait);
    return call != NONE         ? trace->request.name[call]
           : step->wait != NONE ? trace->wait.object[step->wait]
           : step->task != NONE ? trace->task.name[step->task]
                                : STR_NULL;
}

ResultTable *step_table(const AnalysisContext *context, Explainer *explainer, PathStepVec steps, int64_t whole_dur) {
    static const ResultColumn columns[] = {{"ts", UNIT_TS},
                                           {"dur", UNIT_DUR, .heading = "time"},
                                           {"share", UNIT_SHARE, .heading = "%"},
                                           {"depth", UNIT_NONE, SHOW_DETAIL},
                                           {"activity", UNIT_NONE, SHOW_DETAIL},
                                           {"utid", UNIT_NONE, SHOW_DETAIL},
                                           {"blocker_utid", UNIT_NONE, SHOW_DETAIL},
                                           {"call_id", UNIT_NONE, SHOW_DETAIL},
                                           {"stack_id", UNIT_NONE, SHOW_DETAIL},
                                           {"thread", .is_sparse = true},
                                           {"what"},
                                           {"call", .is_sparse = true},
                                           {"object", UNIT_PATH, .is_sparse = true},
                                           {"blocker", .is_sparse = true},
                                           {"place", .heading = "in", .is_sparse = true}};
    const Trace *trace = context->trace;
    Arena *arena = context->arena;
    ResultTable *result = RESULT_NEW(arena, columns, context->limit);
    VEC_EACH(const PathStep, step, steps) {
        if (!result_has_room(result)) continue;
        uint32_t stack = step_stack(explainer, arena, step), call = task_wait_call(trace, step->task_wait);
        if (step->span_plus_1 && step->cause == CAUSE_WAIT) call = trace->span_node.request_id[step->span_plus_1 - 1];
        RESULT_ADD(
            result, value_int(step->span.start_ts), value_int(span_dur(step->span)),
            value_ratio(span_dur(step->span), whole_dur), value_int(step->depth),
            value_text(activity_name(step->activity)), value_id(step->utid), value_id(step->other_utid), value_id(call),
            value_id(stack),
            value_text(step->utid == NONE ? NULL : explainer_thread_name(explainer, arena, step->utid)),
            value_text(step_does(step)), trace_str(trace, step->wait == NONE ? STR_NULL : trace->wait.call[step->wait]),
            trace_str(trace, step_object(trace, step)),
            value_text(step->other_utid == NONE ? NULL : explainer_thread_name(explainer, arena, step->other_utid)),
            value_text(site_phrase(context, site_in_own_code(trace, stack))));
    }
    return result;
}

ResultTable *call_table(const AnalysisContext *context, uint32_t request) {
    static const ResultColumn columns[] = {{"id"},
                                           {"ts", UNIT_TS},
                                           {"dur", UNIT_DUR, .heading = "time"},
                                           {"status"},
                                           {"failed", UNIT_BOOL, SHOW_DETAIL},
                                           {"name"},
                                           {"place", .heading = "in", .is_sparse = true}};
    const Trace *trace = context->trace;
    const RequestTable *requests = &trace->request;
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (uint32_t row = 0; request != NONE && row < requests->table.count; row++)
        if (requests->parent_id[row] == request)
            RESULT_ADD(result, value_id(row), value_int(requests->ts[row]), value_int(requests->dur[row]),
                       CELL(trace, request, status, row), value_int(requests->failed[row]),
                       trace_str(trace, requests->name[row]),
                       value_text(site_phrase(context, site_in_own_code(trace, requests->stack_id[row]))));
    return result;
}
