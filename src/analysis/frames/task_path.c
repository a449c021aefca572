#include "analysis/frames/task_path.h"

#include <stdlib.h>

#include "analysis/frames/series.h"
#include "analysis/frames/task_links.h"
#include "base/sort.h"

/* NONE for a name. */
static uint32_t task_id_of(const char *wanted) {
    if (!wanted) return NONE;
    wanted += *wanted == '#';
    return *wanted && !wanted[strspn(wanted, "0123456789")] ? (uint32_t)MIN(strtoull(wanted, NULL, 10), NONE - 1)
                                                            : NONE;
}

/* By task: whether any piece of it ran on a thread in scope. One that ran on none goes by its whole process. */
static const bool *tasks_of_threads(const AnalysisContext *context, const Scope *scope) {
    const Trace *trace = context->trace;
    bool *has = ARENA_ARRAY(context->arena, bool, trace->task.table.count),
         *is_partly = ARENA_ARRAY(context->arena, bool, trace->process.table.count);
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++)
        is_partly[trace->thread.upid[utid]] |= !scope_has_thread(scope, utid);
    for (uint32_t task = 0; task < trace->task.table.count; task++)
        has[task] = scope_has_process(scope, trace->task.upid[task]) && !is_partly[trace->task.upid[task]];
    for (uint32_t run = 0; run < trace->task_run.table.count; run++)
        has[trace->task_run.task_id[run]] |= scope_has_thread(scope, trace->task_run.utid[run]);
    return has;
}

IndexVec tasks_chosen(const AnalysisContext *context, TaskFilter filter) {
    const Trace *trace = context->trace;
    const TaskTable *tasks = &trace->task;
    RankedVec frames =
        filter.frame_plus_1 ? series_worst(context, (FrameFilter){NULL, filter.frame_plus_1}) : (RankedVec){0};
    if (filter.frame_plus_1 && frames.count == 0 && tasks->table.count > 0)
        guard_raise(STATUS_INPUT, "there are no frames for --frame to choose from; --frame-slice NAME makes them");
    Scope scope = context->scope;
    if (frames.count > 0) {
        scope = context_for_process(context, trace->frame.upid[frames.at[0].row]).scope;
        scope.start_ts = trace->frame.ts[frames.at[0].row];
        scope.end_ts = frame_span(trace, frames.at[0].row).end_ts - 1;
    }
    const bool *on_threads = tasks_of_threads(context, &scope);
    uint32_t id = task_id_of(filter.task);
    Matcher names = matcher_new(context, filter.name), wanted = matcher_new(context, filter.task);
    IndexVec rows = {0};
    for (uint32_t row = 0; row < tasks->table.count; row++)
        if (on_threads[row] && scope_meets(&scope, tasks->ts[row], tasks->dur[row]) &&
            matcher_has(&names, tasks->name[row]) && (id == NONE ? matcher_has(&wanted, tasks->name[row]) : row == id))
            *VEC_ADD(context->arena, &rows) = row;
    if (rows.count == 0 && filter.task && tasks->table.count > 0)
        guard_raise(
            STATUS_INPUT,
            text_format(context->arena, "no task matches '%s'; `weft tasks` lists their names and ids", filter.task));
    return rows;
}

/* By frame: the task that ends last in it, or NONE. Where frames overlap, a task belongs to the latest to start. */
static const void *last_tasks_find(const AnalysisContext *context) {
    Arena *arena = context->arena;
    const Trace *trace = context->trace;
    const TaskTable *tasks = &trace->task;
    SeriesVec leading = series_leading(context, NULL);
    struct {
        IntVec starts;
        const uint32_t *rows;
        size_t last_after;
    } *by_process = arena_alloc(arena, trace->process.table.count, sizeof *by_process);
    for (size_t i = 0; i < leading.count; i++) {
        const Series *series = &leading.at[i];
        by_process[series->upid].rows = series->rows.at;
        for (size_t k = 0; k < series->rows.count; k++)
            *VEC_ADD(arena, &by_process[series->upid].starts) = trace->frame.ts[series->rows.at[k]];
    }
    uint32_t *lasts = ARENA_ARRAY(arena, uint32_t, trace->frame.table.count);
    memset(lasts, 0xff, trace->frame.table.count * sizeof *lasts);
    for (uint32_t task = 0; task < tasks->table.count; task++) {
        int64_t end_ts = task_end_ts(tasks, task);
        IntVec starts = by_process[tasks->upid[task]].starts;
        size_t *last_after = &by_process[tasks->upid[task]].last_after,
               after = *last_after = sort_lower_bound_near(starts.at, starts.count, end_ts, *last_after);
        uint32_t frame = after ? by_process[tasks->upid[task]].rows[after - 1] : NONE;
        if (frame != NONE && end_ts <= frame_span(trace, frame).end_ts &&
            (lasts[frame] == NONE || end_ts >= task_end_ts(tasks, lasts[frame])))
            lasts[frame] = task;
    }
    return lasts;
}

static const uint32_t *last_tasks_of_frames(const AnalysisContext *context) {
    return analysis_once(context, PART(TASKS), last_tasks_find);
}

/* Adds the tasks that end after `from_ts`, latest first. `taken` stops it at a cycle. */
static void path_follow(const AnalysisContext *context, uint32_t task, int64_t from_ts, bool *taken, IndexVec *path) {
    const TaskTable *tasks = &context->trace->task;
    for (; task != NONE && !taken[task] && (path->count == 0 || task_end_ts(tasks, task) > from_ts);
         task = tasks->critical_id[task]) {
        taken[task] = true;
        *VEC_ADD(context->arena, path) = task;
    }
}

static uint32_t task_wanted(const AnalysisContext *context, TaskFilter filter) {
    const TaskTable *tasks = &context->trace->task;
    IndexVec rows = tasks_chosen(context, filter);
    uint32_t best = NONE;
    for (size_t i = 0; i < rows.count; i++)
        if (best == NONE || (filter.task ? tasks->dur[rows.at[i]] > tasks->dur[best]
                                         : task_end_ts(tasks, rows.at[i]) > task_end_ts(tasks, best)))
            best = rows.at[i];
    return best;
}

TaskPath task_path_find(const AnalysisContext *context, TaskFilter filter) {
    const Trace *trace = context->trace;
    TaskPath path = {.frame = NONE};
    RankedVec worst = filter.task ? (RankedVec){0} : series_worst(context, (FrameFilter){NULL, filter.frame_plus_1});
    const uint32_t *lasts = last_tasks_of_frames(context);
    for (size_t i = 0; i < worst.count && path.frame == NONE; i++)
        if (lasts[worst.at[i].row] != NONE) path.frame = worst.at[i].row;
    path_follow(context, path.frame == NONE ? task_wanted(context, filter) : lasts[path.frame],
                path.frame == NONE ? NULL_INT : trace->frame.ts[path.frame],
                ARENA_ARRAY(context->arena, bool, trace->task.table.count), &path.tasks);
    for (size_t i = 0; i < path.tasks.count / 2; i++) {
        uint32_t *later = &path.tasks.at[path.tasks.count - 1 - i], task = *later;
        *later = path.tasks.at[i];
        path.tasks.at[i] = task;
    }
    return path;
}

const uint32_t *critical_path_frames(const AnalysisContext *context, int64_t frame_plus_1, int64_t *frame_count) {
    const Trace *trace = context->trace;
    const uint32_t *lasts = last_tasks_of_frames(context);
    uint32_t *frames = ARENA_ARRAY(context->arena, uint32_t, trace->task.table.count);
    bool *taken = ARENA_ARRAY(context->arena, bool, trace->task.table.count);
    memset(frames, 0xff, trace->task.table.count * sizeof *frames);
    IndexVec path = {0};
    *frame_count = 0;
    for (uint32_t frame = 0; frame < trace->frame.table.count; frame++) {
        if (frame_plus_1 && trace->frame.number[frame] != frame_plus_1 - 1) continue;
        path.count = 0;
        path_follow(context, lasts[frame], trace->frame.ts[frame], taken, &path);
        for (size_t i = 0; i < path.count; i++) frames[path.at[i]] = frame;
        *frame_count += path.count > 0;
    }
    return frames;
}
