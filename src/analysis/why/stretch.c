/* Whose time a request, a slice or a frame is. */
#include "analysis/frames/task_path.h"
#include "analysis/why/explain.h"
#include "base/sort.h"
#include "model/slices.h"
#include "model/threads.h"

Stretch stretch_of_request(const Trace *trace, uint32_t request) {
    const RequestTable *requests = &trace->request;
    bool is_call = requests->direction[request] == DIRECTION_OUT;
    return (Stretch){requests->upid[request],
                     NONE,
                     span_from(requests->ts[request], requests->dur[request]),
                     is_call ? 0 : requests->operation_id[request] + 1,
                     is_call ? request + 1 : 0,
                     .span_plus_1 = requests->span_id[request] + 1};
}

static uint32_t span_plus_1_of(const Explainer *explainer, uint32_t slice) {
    return explainer->spans_plus_1 ? explainer->spans_plus_1[slice] : 0;
}

Stretch stretch_of_slice(Explainer *explainer, uint32_t slice) {
    const Trace *trace = explainer->history.context.trace;
    if (trace->span.table.count > 0 && !explainer->spans_plus_1) {
        explainer->spans_plus_1 = ARENA_ARRAY(explainer->history.context.arena, uint32_t, trace->slice.table.count);
        for (uint32_t row = 0; row < trace->span.table.count; row++)
            explainer->spans_plus_1[trace->span.slice_id[row]] = row + 1;
    }
    if (!explainer->has_moved) {
        Arena *arena = explainer->history.context.arena;
        explainer->is_thread_track = tracks_of_threads(arena, trace);
        explainer->has_moved = ARENA_ARRAY(arena, bool, trace->slice.table.count);
        for (uint32_t row = 0; row < trace->moved_slice.table.count; row++)
            explainer->has_moved[trace->moved_slice.slice_id[row]] = true;
        explainer->operations.arena = explainer->calls.arena = arena;
        for (uint32_t row = 0; row < trace->operation.table.count; row++)
            if (trace->operation.slice_id[row] != NONE && !span_plus_1_of(explainer, trace->operation.slice_id[row]) &&
                trace->operation.end_part[row] > trace->operation.first_part[row])
                *map_at(&explainer->operations, 0, trace->operation.slice_id[row]) = row;
        for (uint32_t row = 0; row < trace->request.table.count; row++)
            if (trace->request.slice_id[row] != NONE && trace->request.span_id[row] == NONE &&
                trace->request.dur[row] != NULL_INT)
                *map_at(&explainer->calls, 0, trace->request.slice_id[row]) = row;
    }
    uint32_t request = map_get(&explainer->calls, 0, slice), operation = map_get(&explainer->operations, 0, slice);
    Span span = span_from(trace->slice.ts[slice], trace->slice.dur[slice]);
    uint32_t span_plus_1 = span_plus_1_of(explainer, slice);
    if (span_plus_1) return (Stretch){trace->span.upid[span_plus_1 - 1], NONE, span, .span_plus_1 = span_plus_1};
    if (request != NONE && trace->request.dur[request] == span_dur(span)) return stretch_of_request(trace, request);
    if (operation != NONE && trace->operation.dur[operation] == span_dur(span) &&
        (explainer->has_moved[slice] ||
         trace->operation.end_part[operation] - trace->operation.first_part[operation] > 1))
        return (Stretch){trace->operation.upid[operation], NONE, span, operation + 1};
    uint32_t track = trace->slice.track_id[slice];
    return (Stretch){trace->track.upid[track],
                     explainer->is_thread_track[track] && !explainer->has_moved[slice] ? trace->track.utid[track]
                                                                                       : NONE,
                     {trace->slice.ts[slice], trace->slice.ts[slice] + trace->slice.dur[slice]}};
}

Stretch stretch_of_frame(Explainer *explainer, uint32_t frame) {
    const Trace *trace = explainer->history.context.trace;
    Stretch stretch = {trace->frame.upid[frame], trace->frame.thread_id[frame],
                       span_from(trace->frame.ts[frame], trace->frame.dur[frame]), .frame_plus_1 = frame + 1};
    if (trace->frame.slice_id[frame] != NONE) {
        uint32_t utid = stretch_of_slice(explainer, trace->frame.slice_id[frame]).utid;
        if (explainer->has_moved[trace->frame.slice_id[frame]]) return stretch.utid = NONE, stretch;
        if (stretch.utid == NONE) stretch.utid = utid;
    }
    for (uint32_t utid = 0; utid < trace->thread.table.count && stretch.utid == NONE; utid++)
        if (trace->thread.upid[utid] == stretch.upid &&
            strcmp(trace_text(trace, trace->thread.role[utid]), "main") == 0)
            stretch.utid = utid;
    return stretch;
}

IndexVec explainer_frame_tasks(Explainer *explainer, Arena *arena, uint32_t frame) {
    const AnalysisContext *whole = &explainer->history.context;
    const TaskTable *tasks = &whole->trace->task;
    IndexVec rows = {0};
    if (tasks->table.count > 0 && !explainer->critical_frames)
        explainer->critical_frames = critical_path_frames(whole, 0, &(int64_t){0});
    for (uint32_t task = 0; task < tasks->table.count; task++)
        if (explainer->critical_frames[task] == frame && tasks->dur[task] > 0 && tasks->utid[task] != NONE)
            *VEC_ADD(arena, &rows) = task;
    sort_indexes(arena, tasks->ts, rows.at, rows.count);
    return rows;
}
