#include "analysis/frames/task_stats.h"

#include "analysis/frames/critical_path.h"
#include "analysis/frames/task_links.h"
#include "analysis/intervals.h"
#include "analysis/tally.h"
#include "base/sort.h"

Sheet *task_stats_names(const Inquiry *inquiry) {
    enum { WAIT, DELAY, CRITICAL_DUR, CRITICAL_FRAMES };
    static const SheetColumn columns[] = {{"count", UNIT_COUNT},
                                          {"work_dur", UNIT_DUR},
                                          {"mean_work_dur", UNIT_DUR, .heading = "mean"},
                                          {"max_work_dur", UNIT_DUR, .heading = "max"},
                                          {"wait_dur", UNIT_DUR, .heading = "waiting"},
                                          {"delay_dur", UNIT_DUR},
                                          {"critical_dur", UNIT_DUR, .heading = "on critical paths"},
                                          {"critical_frames", UNIT_COUNT, SHOW_DETAIL},
                                          {"critical_share", UNIT_SHARE, .heading = "of frames"},
                                          {"name"}};
    const TaskTable *tasks = &inquiry->trace->task;
    IndexVec rows = tasks_chosen(inquiry);
    int64_t frame_count;
    const uint32_t *frames = critical_path_frames(inquiry, &frame_count);
    Map counted = {.arena = inquiry->arena};
    Tally tally = tally_new(inquiry->arena);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        int64_t *extra = tally_add(&tally, tasks->name[row], tasks->work_dur[row], row)->extra;
        int_accumulate(&extra[WAIT], tasks->wait_dur[row]);
        int_accumulate(&extra[DELAY], tasks->delay_dur[row]);
        if (frame_count == 0) continue;
        bool critical = frames[row] != NONE;
        int_accumulate(&extra[CRITICAL_DUR], critical ? tasks->dur[row] : 0);
        int_accumulate(&extra[CRITICAL_FRAMES], critical && map_get(&counted, tasks->name[row], frames[row]) == NONE);
        if (critical) *map_at(&counted, tasks->name[row], frames[row]) = row;
    }
    tally_sort(&tally, TALLY_BY_SUM);
    int64_t *critical_durs = ARENA_ARRAY(inquiry->arena, int64_t, tally.groups.count);
    for (uint32_t i = 0; i < tally.groups.count; i++) critical_durs[i] = tally.groups.at[i].extra[CRITICAL_DUR];
    IndexVec order = order_descending(inquiry->arena, critical_durs, tally.groups.count);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (size_t i = 0; i < order.count; i++) {
        const Group *group = &tally.groups.at[order.at[i]];
        SHEET_ADD(sheet, value_int(group->count), value_int(group->sum), group_mean(group), value_int(group->max),
                  value_int(group->extra[WAIT]), value_int(group->extra[DELAY]), value_int(group->extra[CRITICAL_DUR]),
                  value_int(group->extra[CRITICAL_FRAMES]), value_ratio(group->extra[CRITICAL_FRAMES], frame_count),
                  trace_str(inquiry->trace, (Str)group->key));
    }
    return sheet;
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

Sheet *task_stats_path(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {{"frame", UNIT_NONE, SHOW_DETAIL}, TASK_CELLS_DECL};
    const Trace *trace = inquiry->trace;
    CriticalPath path = critical_path_find(inquiry);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    sheet->omitted = path.tasks.count - MIN(path.tasks.count, inquiry->limit);
    for (size_t i = sheet->omitted; i < path.tasks.count; i++)
        SHEET_ADD(sheet, value_int(path.frame == NONE ? NULL_INT : trace->frame.number[path.frame]),
                  TASK_CELLS(trace, path.tasks.at[i]));
    return sheet;
}

/* "Physics #1, Animation #2" */
static Value neighbours_of(const Inquiry *inquiry, Groups edges, const uint32_t *far_ends, uint32_t task, Text *text) {
    text->size = 0;
    for (uint32_t i = edges.starts[task]; i < edges.starts[task + 1]; i++) {
        uint32_t other = far_ends[edges.rows[i]];
        text_addf(text, "%s%s #%u", text->size ? ", " : "",
                  trace_text(inquiry->trace, inquiry->trace->task.name[other]), other);
    }
    return value_text(text->size ? arena_copy(inquiry->arena, text_bytes(text)) : NULL);
}

static Sheet *instances_sheet(const Inquiry *inquiry, IndexVec rows) {
    static const SheetColumn columns[] = {TASK_CELLS_DECL, {"predecessors", UNIT_STACK}, {"successors", UNIT_STACK}};
    const Trace *trace = inquiry->trace;
    const TaskEdgeTable *edges = &trace->task_edge;
    Groups into = groups_of(inquiry->arena, edges->to_id, NULL, edges->table.count, trace->task.table.count),
           from = groups_of(inquiry->arena, edges->from_id, NULL, edges->table.count, trace->task.table.count);
    Text text = {.arena = inquiry->arena};
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (size_t i = 0; i < rows.count; i++)
        SHEET_ADD(sheet, TASK_CELLS(trace, rows.at[i]), neighbours_of(inquiry, into, edges->from_id, rows.at[i], &text),
                  neighbours_of(inquiry, from, edges->to_id, rows.at[i], &text));
    return sheet;
}

Sheet *task_stats_instances(const Inquiry *inquiry) { return instances_sheet(inquiry, tasks_chosen(inquiry)); }

Sheet *task_stats_longest(const Inquiry *inquiry) {
    IndexVec rows = tasks_chosen(inquiry);
    rows_sort_descending(inquiry->arena, &rows, inquiry->trace->task.dur);
    return instances_sheet(inquiry, rows);
}

Sheet *task_stats_edges(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {{"from_id"}, {"from_name"},         {"to_id"},
                                          {"to_name"}, {"gap_dur", UNIT_DUR}, {"critical", UNIT_BOOL}};
    const Trace *trace = inquiry->trace;
    const TaskTable *tasks = &trace->task;
    IndexVec rows = tasks_chosen(inquiry);
    bool *chosen = ARENA_ARRAY(inquiry->arena, bool, tasks->table.count);
    for (size_t i = 0; i < rows.count; i++) chosen[rows.at[i]] = true;
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (uint32_t edge = 0; edge < trace->task_edge.table.count; edge++) {
        uint32_t from = trace->task_edge.from_id[edge], to = trace->task_edge.to_id[edge];
        bool timed = tasks->ts[from] != NULL_INT && tasks->ts[to] != NULL_INT;
        if (chosen[from] || chosen[to])
            SHEET_ADD(sheet, value_id(from), trace_str(trace, tasks->name[from]), value_id(to),
                      trace_str(trace, tasks->name[to]),
                      value_int(timed ? tasks->ts[to] - task_end_ts(tasks, from) : NULL_INT),
                      value_int(tasks->critical_id[to] == from));
    }
    return sheet;
}

Sheet *task_stats_intervals(const Inquiry *inquiry) {
    const TaskTable *tasks = &inquiry->trace->task;
    IndexVec rows = tasks_chosen(inquiry);
    for (; rows.count > 0 && tasks->ts[rows.at[0]] == NULL_INT; rows.count--) rows.at++;
    return intervals_sheet(inquiry, 0, rows, tasks->ts, tasks->dur,
                           (SheetColumn){"task_dur", UNIT_DUR, .heading = "under way"});
}
