#include "analysis/frames/task_links.h"

#include "base/sort.h"
#include "model/scope.h"

/* Among the slices before `end`, a zone that starts with the run and has its task's name; or NONE. */
static uint32_t own_zone(const Trace *trace, uint32_t run, uint32_t end) {
    enum { MOST_AT_ONCE = 64 };
    const SliceTable *slices = &trace->slice;
    const TaskRunTable *runs = &trace->task_run;
    for (uint32_t row = end; row-- > 0 && end - row <= MOST_AT_ONCE && slices->ts[row] == runs->ts[run];)
        if (slices->name[row] == trace->task.name[runs->task_id[run]] &&
            trace->track.utid[slices->track_id[row]] == runs->utid[run])
            return row;
    return NONE;
}

/* Where one zone ends as the next starts, a run belongs to the next. */
static void runs_link(Trace *trace, Arena *scratch) {
    const SliceTable *slices = &trace->slice;
    TaskRunTable *runs = &trace->task_run;
    Str zone = strings_find(&trace->strings, bytes_of("zone"));
    uint32_t *latest_plus_1 = ARENA_ARRAY(scratch, uint32_t, trace->thread.table.count), next = 0;
    for (uint32_t run = 0; run < runs->table.count; run++) {
        for (; next < slices->table.count && slices->ts[next] <= runs->ts[run]; next++) {
            uint32_t utid = trace->track.utid[slices->track_id[next]];
            if (slices->depth[next] == 0 && slices->category[next] == zone && utid != NONE)
                latest_plus_1[utid] = next + 1;
        }
        if (runs->utid[run] == NONE) continue;
        uint32_t slice = own_zone(trace, run, next);
        if (slice == NONE) slice = latest_plus_1[runs->utid[run]] - 1;
        if (slice != NONE && slices->ts[slice] + slices->dur[slice] >= runs->ts[run]) runs->slice_id[run] = slice;
    }
}

static void task_time(TaskTable *tasks, uint32_t task, Arena *scratch, Span *zones, size_t count) {
    int64_t covered_ts = tasks->ts[task], end_ts = task_end_ts(tasks, task);
    tasks->work_dur[task] = 0;
    if (count == 0) return;
    sort_records(scratch, zones, count, sizeof *zones);
    tasks->wait_dur[task] = tasks->dur[task];
    for (size_t i = 0; i < count; i++) {
        tasks->work_dur[task] += span_dur(zones[i]);
        tasks->wait_dur[task] -= span_dur(span_clip(zones[i], (Span){covered_ts, end_ts}));
        covered_ts = MAX(covered_ts, zones[i].end_ts);
    }
}

static void tasks_time(Trace *trace, Arena *scratch) {
    const SliceTable *slices = &trace->slice;
    const TaskRunTable *runs = &trace->task_run;
    Groups by_task = groups_of(scratch, runs->task_id, NULL, runs->table.count, trace->task.table.count);
    uint32_t *counted_for_plus_1 = ARENA_ARRAY(scratch, uint32_t, runs->table.count ? slices->table.count : 0);
    VEC(Span) zones = {0};
    for (uint32_t task = 0; task < trace->task.table.count; task++) {
        zones.count = 0;
        for (uint32_t i = by_task.starts[task]; i < by_task.starts[task + 1]; i++) {
            uint32_t slice = runs->slice_id[by_task.rows[i]];
            if (slice == NONE || counted_for_plus_1[slice] == task + 1) continue;
            counted_for_plus_1[slice] = task + 1;
            *VEC_ADD(scratch, &zones) = (Span){slices->ts[slice], slices->ts[slice] + slices->dur[slice]};
        }
        if (trace->task.ts[task] != NULL_INT) task_time(&trace->task, task, scratch, zones.at, zones.count);
    }
}

static void predecessors_choose(Trace *trace) {
    TaskTable *tasks = &trace->task;
    for (uint32_t edge = 0; edge < trace->task_edge.table.count; edge++) {
        uint32_t from = trace->task_edge.from_id[edge], to = trace->task_edge.to_id[edge],
                 best = tasks->critical_id[to];
        if (from == to || task_end_ts(tasks, from) <= (best == NONE ? NULL_INT : task_end_ts(tasks, best))) continue;
        tasks->critical_id[to] = from;
        if (tasks->ts[to] != NULL_INT) tasks->delay_dur[to] = MAX(tasks->ts[to] - task_end_ts(tasks, from), 0);
    }
}

void task_links_make(Trace *trace) {
    Arena *scratch = arena_new(trace->arena);
    runs_link(trace, scratch);
    tasks_time(trace, scratch);
    predecessors_choose(trace);
    arena_free(scratch);
}
