/* Flows, wake-ups and dependencies of tasks, found in their tables for each request. */
#include "analysis/frames/task_links.h"
#include "analysis/frames/task_path.h"
#include "base/sort.h"
#include "server/viewer.h"

/* Of each kind. More would hide the tracks. */
enum { MOST_ARROWS = 200 };

typedef struct {
    const char *kind;
    BarPlace from, to;
    int64_t from_ts, to_ts;
    bool is_critical;
} Arrow;

typedef struct {
    const Timeline *timeline;
    JsonWriter *json;
    size_t count;
} ArrowList;

static void arrow_write(ArrowList *list, Arrow arrow) {
    if (arrow.from.track == NONE || arrow.to.track == NONE) return;
    list->count++;
    json_begin_object(list->json, NULL);
    json_put_text(list->json, "kind", arrow.kind);
    json_put_bool(list->json, "critical", arrow.is_critical);
    json_put_time(list->json, "from_ts", arrow.from_ts);
    json_put_time(list->json, "to_ts", arrow.to_ts);
    json_put_place(list->json, "from", list->timeline, arrow.from);
    json_put_place(list->json, "to", list->timeline, arrow.to);
    json_end(list->json);
}

static void flow_write(ArrowList *list, uint32_t row) {
    const Trace *trace = list->timeline->trace;
    uint32_t from = trace->flow.slice_out[row], to = trace->flow.slice_in[row];
    int64_t from_ts = trace->slice.ts[from], to_ts = trace->slice.ts[to];
    if (from_ts + trace->slice.dur[from] <= to_ts) from_ts += trace->slice.dur[from];
    arrow_write(list, (Arrow){"flow", timeline_of_slice(list->timeline, from), timeline_of_slice(list->timeline, to),
                              from_ts, to_ts});
}

static void wake_write(ArrowList *list, uint32_t row) {
    const ThreadStateTable *states = &list->timeline->trace->thread_state;
    int64_t ts = states->ts[row];
    arrow_write(list, (Arrow){"wake", timeline_of_state(list->timeline, states->waker_utid[row], ts - 1),
                              timeline_of_state(list->timeline, states->utid[row], ts), ts,
                              ts + int_or(states->dur[row], 0)});
}

static void dependency_write(ArrowList *list, uint32_t from, uint32_t to, bool is_critical) {
    const TaskTable *tasks = &list->timeline->trace->task;
    arrow_write(list, (Arrow){"task", timeline_of_task(list->timeline, from), timeline_of_task(list->timeline, to),
                              task_end_ts(tasks, from), tasks->ts[to], is_critical});
}

static void edge_write(ArrowList *list, uint32_t row) {
    const Trace *trace = list->timeline->trace;
    uint32_t from = trace->task_edge.from_id[row], to = trace->task_edge.to_id[row];
    dependency_write(list, from, to,
                     trace->task.critical_id[to] == from && list->timeline->critical_frames[to] != NONE);
}

static bool window_has(Span window, int64_t ts) { return ts >= window.start_ts && ts <= window.end_ts; }

/* Writes them if they are few enough, and else returns true. */
static bool rows_write(ArrowList *list, IndexVec *rows, void (*write)(ArrowList *, uint32_t)) {
    bool are_many = rows->count > MOST_ARROWS;
    for (size_t i = 0; i < rows->count && !are_many; i++) write(list, rows->at[i]);
    rows->count = 0;
    return are_many;
}

Status route_arrows(Request *request, UNUSED Error *error) {
    ArrowList list = {viewer_timeline(request), &request->json};
    const Trace *trace = list.timeline->trace;
    const ThreadStateTable *states = &trace->thread_state;
    Span window = request_window(request);
    IndexVec rows = {0};
    json_begin_object(list.json, NULL);
    json_begin_array(list.json, "arrows");
    for (uint32_t row = 0; row < trace->flow.table.count && rows.count <= MOST_ARROWS; row++)
        if (window_has(window, trace->slice.ts[trace->flow.slice_in[row]]) ||
            window_has(window, trace->slice.ts[trace->flow.slice_out[row]]))
            *VEC_ADD(request->arena, &rows) = row;
    bool are_many = rows_write(&list, &rows, flow_write);
    for (uint32_t row = 0; row < trace->task_edge.table.count && rows.count <= MOST_ARROWS; row++)
        if (window_has(window, trace->task.ts[trace->task_edge.to_id[row]])) *VEC_ADD(request->arena, &rows) = row;
    are_many |= rows_write(&list, &rows, edge_write);
    for (size_t row = sort_lower_bound(states->ts, states->table.count, window.start_ts);
         row < states->table.count && states->ts[row] <= window.end_ts && rows.count <= MOST_ARROWS; row++)
        if (states->waker_utid[row] != NONE) *VEC_ADD(request->arena, &rows) = (uint32_t)row;
    are_many |= rows_write(&list, &rows, wake_write);
    json_end(list.json);
    json_put_bool(list.json, "omitted", are_many);
    json_end(list.json);
    return STATUS_OK;
}

static void task_arrows_write(ArrowList *list, Arena *arena, uint32_t task) {
    const Trace *trace = list->timeline->trace;
    const TaskEdgeTable *edges = &trace->task_edge;
    for (uint32_t row = 0; row < edges->table.count && list->count < MOST_ARROWS; row++)
        if (edges->from_id[row] == task || edges->to_id[row] == task)
            dependency_write(list, edges->from_id[row], edges->to_id[row],
                             trace->task.critical_id[edges->to_id[row]] == edges->from_id[row]);
    AnalysisContext context = context_new(arena, trace);
    IndexVec path = task_path_find(&context, (TaskFilter){.task = text_format(arena, "%u", task)}).tasks;
    for (size_t i = path.count > MOST_ARROWS ? path.count - MOST_ARROWS : 0; i + 2 < path.count; i++)
        dependency_write(list, path.at[i], path.at[i + 1], true);
}

/* Of a state: the wake-up that begins or ends it, or the wait for a core before it, and those that it made. */
static void state_arrows_write(ArrowList *list, const TimelineTrack *track, BarPlace place) {
    const ThreadStateTable *states = &list->timeline->trace->thread_state;
    const Bar *bar = timeline_bar(list->timeline, place);
    bool runs = states->state[bar->row] == STATE_RUNNING;
    for (size_t row = sort_lower_bound(states->ts, states->table.count, runs && place.index > 0 ? bar[-1].ts : bar->ts);
         row < states->table.count && states->ts[row] <= bar->end_ts && list->count < MOST_ARROWS; row++)
        if (states->waker_utid[row] != NONE &&
            ((states->utid[row] == track->utid && !(runs && states->ts[row] == bar->end_ts)) ||
             (runs && states->waker_utid[row] == track->utid && states->ts[row] > bar->ts)))
            wake_write(list, (uint32_t)row);
}

void arrows_write_of(Request *request, const Timeline *timeline, BarPlace place) {
    const Trace *trace = timeline->trace;
    const TimelineTrack *track = &timeline->tracks.at[place.track];
    uint32_t own = timeline_bar(timeline, place)->row;
    ArrowList list = {timeline, &request->json};
    json_begin_array(list.json, "arrows");
    if (track->table == TABLE_TASK) task_arrows_write(&list, request->arena, own);
    if (track->table == TABLE_THREAD_STATE) state_arrows_write(&list, track, place);
    for (uint32_t row = 0; track->table == TABLE_SLICE && row < trace->flow.table.count && list.count < MOST_ARROWS;
         row++)
        if (trace->flow.slice_out[row] == own || trace->flow.slice_in[row] == own) flow_write(&list, row);
    json_end(list.json);
}
