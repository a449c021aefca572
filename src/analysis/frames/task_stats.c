#include "analysis/frames/task_stats.h"

#include "analysis/frames/task_links.h"
#include "analysis/intervals.h"
#include "analysis/labels.h"
#include "analysis/tally.h"
#include "base/sort.h"

static TaskTotalsVec totals_find(const AnalysisContext *context, TaskFilter filter) {
    enum { WAIT, DELAY, CRITICAL_DUR, CRITICAL_FRAMES };
    const TaskTable *tasks = &context->trace->task;
    IndexVec rows = tasks_chosen(context, filter);
    int64_t frame_count;
    const uint32_t *frames = critical_path_frames(context, filter.frame_plus_1, &frame_count);
    Arena *scratch = arena_new(context->arena);
    IndexVec on_paths = {0};
    Tally tally = tally_new(context->arena);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        int64_t *extra = tally_add(&tally, tasks->name[row], tasks->work_dur[row], row)->extra;
        int_accumulate(&extra[WAIT], tasks->wait_dur[row]);
        int_accumulate(&extra[DELAY], tasks->delay_dur[row]);
        if (frame_count == 0) continue;
        bool critical = frames[row] != NONE;
        int_accumulate(&extra[CRITICAL_DUR], critical ? tasks->dur[row] : 0);
        extra[CRITICAL_FRAMES] = int_or(extra[CRITICAL_FRAMES], 0);
        if (critical) *VEC_ADD(scratch, &on_paths) = row;
    }
    Groups by_frame = groups_of(scratch, frames, on_paths.at, on_paths.count, context->trace->frame.table.count);
    uint32_t *last_frames_plus_1 = ARENA_ARRAY(scratch, uint32_t, tally.groups.count);
    for (size_t i = 0; i < on_paths.count; i++) {
        uint32_t row = by_frame.rows[i], group = map_get(&tally.indexes, 0, tasks->name[row]);
        tally.groups.at[group].extra[CRITICAL_FRAMES] += last_frames_plus_1[group] != frames[row] + 1;
        last_frames_plus_1[group] = frames[row] + 1;
    }
    arena_free(scratch);
    arena_release(context->arena, rows.at);
    tally_sort(&tally, TALLY_BY_SUM);
    int64_t *critical_durs = ARENA_ARRAY(context->arena, int64_t, tally.groups.count);
    for (uint32_t i = 0; i < tally.groups.count; i++) critical_durs[i] = tally.groups.at[i].extra[CRITICAL_DUR];
    IndexVec order = order_descending(context->arena, critical_durs, tally.groups.count);
    TaskTotalsVec all = {0};
    for (size_t i = 0; i < order.count; i++) {
        const Group *work = &tally.groups.at[order.at[i]];
        *VEC_ADD(context->arena, &all) = (TaskTotals){(Str)work->key,
                                                      *work,
                                                      work->extra[WAIT],
                                                      work->extra[DELAY],
                                                      work->extra[CRITICAL_DUR],
                                                      work->extra[CRITICAL_FRAMES],
                                                      frame_count};
    }
    return all;
}

static const void *all_totals_find(const AnalysisContext *context) {
    TaskTotalsVec *all = ARENA_NEW(context->arena, TaskTotalsVec);
    *all = totals_find(context, ALL_TASKS);
    return all;
}

TaskTotalsVec task_totals(const AnalysisContext *context, TaskFilter filter) {
    return filter.name || filter.task || filter.frame_plus_1
               ? totals_find(context, filter)
               : *(const TaskTotalsVec *)analysis_once(context, PART(TASKS), all_totals_find);
}

ResultTable *task_stats_names(const AnalysisContext *context, TaskFilter filter) {
    static const ResultColumn columns[] = {{"count", UNIT_COUNT},
                                           {"work_dur", UNIT_DUR},
                                           {"mean_work_dur", UNIT_DUR, .heading = "mean"},
                                           {"max_work_dur", UNIT_DUR, .heading = "max"},
                                           {"wait_dur", UNIT_DUR, .heading = "waiting"},
                                           {"delay_dur", UNIT_DUR},
                                           {"critical_dur", UNIT_DUR, .heading = "on critical paths"},
                                           {"critical_frames", UNIT_COUNT, SHOW_DETAIL},
                                           {"critical_share", UNIT_SHARE, .heading = "of frames"},
                                           {"name"}};
    TaskTotalsVec all = task_totals(context, filter);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    VEC_EACH(const TaskTotals, task, all) {
        RESULT_ADD(result, value_int(task->work.count), value_int(task->work.sum), group_mean(&task->work),
                   value_int(task->work.max), value_int(task->wait_dur), value_int(task->delay_dur),
                   value_int(task->critical_dur), value_int(task->critical_frames),
                   value_ratio(task->critical_frames, task->frame_count), trace_str(context->trace, task->name));
    }
    return result;
}

#define TASK_CELLS_DECL \
    {"id"}, {"ts", UNIT_TS}, {"dur", UNIT_DUR}, {"work_dur", UNIT_DUR}, {"wait_dur", UNIT_DUR, .heading = "waiting"}, \
        {"delay_dur", UNIT_DUR}, {"utid", UNIT_NONE, SHOW_DETAIL}, {"thread"}, { \
        "name" \
    }
#define TASK_CELLS(trace, row) \
    value_id(row), value_int((trace)->task.ts[row]), value_int((trace)->task.dur[row]), \
        value_int((trace)->task.work_dur[row]), value_int((trace)->task.wait_dur[row]), \
        value_int((trace)->task.delay_dur[row]), value_id((trace)->task.utid[row]), \
        trace_str(trace, thread_title(trace, (trace)->task.utid[row])), trace_str(trace, (trace)->task.name[row])

ResultTable *task_stats_path(const AnalysisContext *context, TaskFilter filter) {
    static const ResultColumn columns[] = {{"frame", UNIT_NONE, SHOW_DETAIL}, TASK_CELLS_DECL};
    const Trace *trace = context->trace;
    TaskPath path = task_path_find(context, filter);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    result->omitted = path.tasks.count - MIN(path.tasks.count, context->limit);
    for (size_t i = result->omitted; i < path.tasks.count; i++)
        RESULT_ADD(result, value_int(path.frame == NONE ? NULL_INT : trace->frame.number[path.frame]),
                   TASK_CELLS(trace, path.tasks.at[i]));
    return result;
}

/* "Physics #1, Animation #2" */
static Value neighbours_of(const AnalysisContext *context, Groups edges, const uint32_t *far_ends, uint32_t task,
                           Text *text) {
    text->size = 0;
    for (uint32_t i = edges.starts[task]; i < edges.starts[task + 1]; i++) {
        uint32_t other = far_ends[edges.rows[i]];
        text_addf(text, "%s%s #%u", text->size ? ", " : "",
                  trace_text(context->trace, context->trace->task.name[other]), other);
    }
    return value_text(text->size ? arena_copy(context->arena, text_bytes(text)) : NULL);
}

static ResultTable *instances_result(const AnalysisContext *context, IndexVec rows) {
    static const ResultColumn columns[] = {TASK_CELLS_DECL, {"predecessors", UNIT_STACK}, {"successors", UNIT_STACK}};
    const Trace *trace = context->trace;
    const TaskEdgeTable *edges = &trace->task_edge;
    Groups into = groups_of(context->arena, edges->to_id, NULL, edges->table.count, trace->task.table.count),
           from = groups_of(context->arena, edges->from_id, NULL, edges->table.count, trace->task.table.count);
    Text text = {.arena = context->arena};
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < rows.count; i++)
        RESULT_ADD(result, TASK_CELLS(trace, rows.at[i]),
                   neighbours_of(context, into, edges->from_id, rows.at[i], &text),
                   neighbours_of(context, from, edges->to_id, rows.at[i], &text));
    return result;
}

ResultTable *task_stats_instances(const AnalysisContext *context, TaskFilter filter) {
    return instances_result(context, tasks_chosen(context, filter));
}

IndexVec tasks_longest(const AnalysisContext *context, TaskFilter filter) {
    IndexVec rows = tasks_chosen(context, filter);
    rows_sort_descending(context->arena, &rows, context->trace->task.dur);
    return rows;
}

ResultTable *task_stats_longest(const AnalysisContext *context, TaskFilter filter) {
    return instances_result(context, tasks_longest(context, filter));
}

ResultTable *task_stats_edges(const AnalysisContext *context, TaskFilter filter) {
    static const ResultColumn columns[] = {{"from_id"}, {"from_name"},         {"to_id"},
                                           {"to_name"}, {"gap_dur", UNIT_DUR}, {"critical", UNIT_BOOL}};
    const Trace *trace = context->trace;
    const TaskTable *tasks = &trace->task;
    IndexVec rows = tasks_chosen(context, filter);
    bool *chosen = ARENA_ARRAY(context->arena, bool, tasks->table.count);
    for (size_t i = 0; i < rows.count; i++) chosen[rows.at[i]] = true;
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (uint32_t edge = 0; edge < trace->task_edge.table.count; edge++) {
        uint32_t from = trace->task_edge.from_id[edge], to = trace->task_edge.to_id[edge];
        bool timed = tasks->ts[from] != NULL_INT && tasks->ts[to] != NULL_INT;
        if (chosen[from] || chosen[to])
            RESULT_ADD(result, value_id(from), trace_str(trace, tasks->name[from]), value_id(to),
                       trace_str(trace, tasks->name[to]),
                       value_int(timed ? tasks->ts[to] - task_end_ts(tasks, from) : NULL_INT),
                       value_int(tasks->critical_id[to] == from));
    }
    return result;
}

ResultTable *task_stats_intervals(const AnalysisContext *context, TaskFilter filter, int64_t interval_ns) {
    const TaskTable *tasks = &context->trace->task;
    IndexVec rows = tasks_chosen(context, filter);
    for (; rows.count > 0 && tasks->ts[rows.at[0]] == NULL_INT; rows.count--) rows.at++;
    return intervals_result(context, interval_ns, 0, rows, tasks->ts, tasks->dur,
                            (ResultColumn){"task_dur", UNIT_DUR, .heading = "under way"});
}
