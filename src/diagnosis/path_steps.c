#include "diagnosis/path_steps.h"

#include "analysis/requests/operation_times.h"
#include "analysis/requests/span_paths.h"
#include "diagnosis/sampled_path.h"

static PathStepVec steps_sorted(Arena *arena, PathStepVec steps) {
    sort_records(arena, steps.at, steps.count, sizeof(PathStep));
    return steps;
}

PathStepVec steps_of_run(const AnalysisContext *context) {
    Callees callees = callees_new(context->arena, context->trace);
    Workload workload = workload_find(context, &callees);
    if (workload.utid == NONE) workload = sampled_workload_find(context);
    if (workload.utid == NONE) return (PathStepVec){0};
    if (workload.sampled) return sampled_path_steps(context, &workload, (ThreadSpan){workload.span, workload.utid});
    return steps_sorted(context->arena,
                        critical_path_steps(context, &workload, &callees, (ThreadSpan){workload.span, workload.utid}));
}

static PathStepVec steps_of_thread(const AnalysisContext *context, Stretch stretch) {
    Callees callees = callees_new(context->arena, context->trace);
    Workload workload = workload_find(context, &callees);
    if (workload.utid == NONE) workload = sampled_workload_find(context);
    if (workload.utid == NONE || stretch.utid == NONE) return (PathStepVec){0};
    if (workload.sampled) return sampled_path_steps(context, &workload, (ThreadSpan){stretch.span, stretch.utid});
    workload.is_whole = true;
    return critical_path_steps(context, &workload, &callees, (ThreadSpan){stretch.span, stretch.utid});
}

/* Between two tasks, the later one is ready. Before the first and after the last, the tasks do not say. */
static PathStepVec steps_of_tasks(const AnalysisContext *context, Stretch frame, IndexVec path) {
    const TaskTable *tasks = &context->trace->task;
    PathStepVec steps = {0};
    Span rest = frame.span;
    VEC_EACH(const uint32_t, task, path) {
        Span span = span_clip(span_from(tasks->ts[*task], tasks->dur[*task]), rest);
        if (span_dur(span) == 0) continue;
        PathStep step =
            path_step((Span){rest.start_ts, span.start_ts}, ACTIVITY_READY, CAUSE_NO_CORE, tasks->utid[*task]);
        step.task = *task;
        if (steps.count > 0 && span_dur(step.span) > 0) *VEC_ADD(context->arena, &steps) = step;
        step.span = span, step.activity = ACTIVITY_RUNNING, step.cause = CAUSE_CPU;
        *VEC_ADD(context->arena, &steps) = step;
        rest.start_ts = span.end_ts;
    }
    return steps;
}

static void time_steps_add(LockHolders *holders, const OperationTime *time, uint32_t utid, PathStepVec *steps) {
    PathStep step = path_step(time->span, activity_of_time(time->kind), time->cause, utid);
    if ((step.task_wait = time->task_wait) != NONE) step.utid = holders->trace->task_wait.utid[step.task_wait];
    if ((step.wait = time->wait) != NONE)
        wait_steps_add(holders, step, steps);
    else
        *VEC_ADD(holders->arena, steps) = step;
}

/* A part on a thread runs wherever it does nothing else. */
static PathStepVec steps_of_operation(const AnalysisContext *context, uint32_t operation) {
    const Trace *trace = context->trace;
    const OperationPartTable *parts = &trace->operation_part;
    Arena *arena = context->arena;
    uint32_t first = trace->operation.first_part[operation], end = trace->operation.end_part[operation],
             *groups = part_groups_new(context);
    for (uint32_t part = first; part < end; part++) groups[part] = part - first;
    Callees callees = callees_new(arena, trace);
    LockHolders holders = {trace, arena};
    OperationTimeVec times = operation_times(context, &callees, groups);
    PathStepVec *by_part = ARENA_ARRAY(arena, PathStepVec, end - first), steps = {0};
    VEC_EACH(const OperationTime, time, times) {
        if (span_dur(time->span) > 0)
            time_steps_add(&holders, time, parts->thread_id[first + time->group], &by_part[time->group]);
    }
    for (uint32_t part = first; part < end; part++) {
        PathStepVec others = steps_sorted(arena, by_part[part - first]);
        int64_t ts = parts->start[part];
        for (size_t i = 0; i <= others.count; i++) {
            Span running = {ts, i < others.count ? others.at[i].span.start_ts : parts->end[part]};
            if (span_dur(running) > 0)
                *VEC_ADD(arena, &steps) = path_step(running, ACTIVITY_RUNNING, CAUSE_CPU, parts->thread_id[part]);
            if (i < others.count) ts = (*VEC_ADD(arena, &steps) = others.at[i]).span.end_ts;
        }
    }
    return steps;
}

static PathStepVec steps_of_span(const AnalysisContext *context, uint32_t span) {
    SpanPath path = {context->trace, context->arena, .wants_steps = true};
    PathStepVec steps = {0};
    span_path_find(&path, span);
    for (size_t i = path.steps.count; i-- > 0;) {
        SpanStep given = path.steps.at[i];
        bool is_own = context->trace->span_node.role[given.span] == ROLE_SELF;
        PathStep step = path_step(given.time, is_own ? ACTIVITY_RUNNING : ACTIVITY_AWAITING,
                                  is_own ? CAUSE_NONE : CAUSE_WAIT, NONE);
        step.span_plus_1 = given.span + 1;
        *VEC_ADD(context->arena, &steps) = step;
    }
    return steps;
}

PathStepVec steps_of_stretch(const AnalysisContext *context, Explainer *explainer, Stretch stretch) {
    if (stretch.span_plus_1) return steps_of_span(context, stretch.span_plus_1 - 1);
    IndexVec tasks = stretch.frame_plus_1 ? explainer_frame_tasks(explainer, context->arena, stretch.frame_plus_1 - 1)
                                          : (IndexVec){0};
    return steps_sorted(context->arena, stretch.operation_plus_1
                                            ? steps_of_operation(context, stretch.operation_plus_1 - 1)
                                        : tasks.count > 0 ? steps_of_tasks(context, stretch, tasks)
                                                          : steps_of_thread(context, stretch));
}
