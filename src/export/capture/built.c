/* Makes a capture's records from the model. A lane is a context, and each instance of a task has an id of its own. */
#include "analysis/frames/task_links.h"
#include "analysis/profile/names.h"
#include "export/capture/writer.h"
#include "export/ids.h"

typedef struct {
    const char *name;
    uint32_t utid; /* that it stands for, or NONE */
    uint32_t upid; /* may be NONE */
} Context;

struct ModelWriter {
    Writer *writer;
    const Trace *trace;
    Arena *arena;
    Walker *walker;
    LaneVec lanes;
    VEC(Context) contexts;
    uint32_t *lane_contexts, *thread_contexts_plus_1;
    const uint32_t *os_threads; /* by utid */
    Map named;
    VEC(Str) zone_names;
    bool *has_task;
    uint32_t *first_runs_plus_1; /* by task */
    IndexVec states;
    uint16_t context; /* of the lane in hand */
    int64_t cut_names;
};

static bool is_built(const ModelWriter *built, uint32_t upid) {
    return upid == NONE || !built->writer->is_copied[built->trace->process.source_id[upid]];
}

static uint32_t context_add(ModelWriter *built, const char *name, uint32_t utid, uint32_t upid) {
    *VEC_ADD(built->arena, &built->contexts) = (Context){name, utid, upid};
    if (utid != NONE) built->thread_contexts_plus_1[utid] = (uint32_t)built->contexts.count;
    return (uint32_t)built->contexts.count - 1;
}

static uint32_t context_of_thread(ModelWriter *built, uint32_t utid) {
    if (utid == NONE) return NONE;
    if (built->thread_contexts_plus_1[utid]) return built->thread_contexts_plus_1[utid] - 1;
    return context_add(built, lane_title(built->writer->export, &(Lane){.utid = utid, .is_first = true}), utid,
                       built->trace->thread.upid[utid]);
}

static uint16_t context_id(ModelWriter *built, uint32_t context) {
    return (uint16_t)writer_id(built->writer, SPACE_CONTEXT, NONE, MIN(context, CAPTURE_NO_CONTEXT));
}

static uint16_t context_id_of_thread(ModelWriter *built, uint32_t utid) {
    return context_id(built, utid == NONE ? NONE : built->thread_contexts_plus_1[utid] - 1);
}

static uint64_t ticks_in_scope(const ModelWriter *built, int64_t ts) {
    Span window = export_window(built->writer->export);
    return writer_ticks(built->writer, MIN(MAX(ts, window.start_ts), window.end_ts));
}

/* A task that never ran is known only by an edge to it, and a graphic frame only by its zone. */
static void tasks_and_frames_choose(ModelWriter *built) {
    const Trace *trace = built->trace;
    const TaskTable *tasks = &trace->task;
    const TaskRunTable *runs = &trace->task_run;
    int64_t *written = built->writer->export->written.of;
    const RowScope *scope = row_scope_new(built->arena, trace, &tasks->table);
    built->has_task = ARENA_ARRAY(built->arena, bool, tasks->table.count);
    built->first_runs_plus_1 = ARENA_ARRAY(built->arena, uint32_t, tasks->table.count);
    for (uint32_t run = runs->table.count; run-- > 0;) built->first_runs_plus_1[runs->task_id[run]] = run + 1;
    for (uint32_t task = 0; task < tasks->table.count; task++)
        built->has_task[task] =
            built->first_runs_plus_1[task] && is_built(built, tasks->upid[task]) && row_scope_has(scope, task);
    for (uint32_t edge = 0; edge < trace->task_edge.table.count; edge++) {
        uint32_t from = trace->task_edge.from_id[edge], to = trace->task_edge.to_id[edge];
        if (!is_built(built, tasks->upid[to]) || !row_scope_has(scope, to)) continue;
        if (built->has_task[from] && built->first_runs_plus_1[from])
            built->has_task[to] = true;
        else
            written[SUBJECT_DEPENDENCIES]--;
    }
    for (uint32_t task = 0; task < tasks->table.count; task++)
        written[SUBJECT_TASKS] -=
            !built->has_task[task] && is_built(built, tasks->upid[task]) && row_scope_has(scope, task);
    scope = row_scope_new(built->arena, trace, &trace->frame.table);
    for (uint32_t row = 0; row < trace->frame.table.count; row++)
        written[SUBJECT_FRAMES] -= trace->frame.kind[row] == FRAME_GRAPHIC && row_scope_has(scope, row) &&
                                   !scope_has_thread(&trace->scope, trace->frame.thread_id[row]);
}

ModelWriter *built_new(Writer *writer) {
    Export *export = writer->export;
    Arena *arena = export->context.arena;
    const Trace *trace = export->trace;
    ModelWriter *built = ARENA_NEW(arena, ModelWriter);
    *built = (ModelWriter){writer,
                           trace,
                           arena,
                           walker_new(export->context.arena, export),
                           .os_threads = ids_new(arena, trace).tids,
                           .named.arena = arena};
    LaneVec all = lanes_find(export, LANES_OF_WORK);
    writer->origin_ts = MIN(writer->origin_ts, lanes_start_ts(export, all));
    built->lane_contexts = ARENA_ARRAY(arena, uint32_t, all.count);
    built->thread_contexts_plus_1 = ARENA_ARRAY(arena, uint32_t, trace->thread.table.count);
    for (size_t i = 0; i < all.count; i++) {
        const Lane *lane = &all.at[i];
        if (!is_built(built, lane->upid)) continue;
        built->lane_contexts[built->lanes.count] = lane->is_first || lane->subject == SUBJECT_MARKERS
                                                       ? context_of_thread(built, lane->utid)
                                                       : context_add(built, lane_title(export, lane), NONE, lane->upid);
        *VEC_ADD(arena, &built->lanes) = *lane;
    }
    const ThreadStateTable *states = &trace->thread_state;
    IndexVec rows = rows_in_scope(&export->context, states->utid, states->ts, states->dur, states->table.count);
    for (size_t i = 0; i < rows.count; i++) {
        if (!is_built(built, trace->thread.upid[states->utid[rows.at[i]]])) continue;
        context_of_thread(built, states->utid[rows.at[i]]);
        *VEC_ADD(arena, &built->states) = rows.at[i];
    }
    tasks_and_frames_choose(built);
    return built;
}

/* A .NET method gives up its namespace and its arguments before it is cut. */
static CaptureName name_of(ModelWriter *built, const char *text, uint32_t id) {
    CaptureName name = {.id = id};
    bool fits = strlen(text) <= sizeof name.text;
    field_fill(name.text, sizeof name.text, bytes_of(fits ? text : function_short_name(built->arena, text)));
    built->cut_names += !fits && built->writer->is_counting;
    return name;
}

static void contexts_write(ModelWriter *built) {
    for (uint32_t i = 0; i < built->contexts.count; i++) {
        Context context = built->contexts.at[i];
        bool has_tid = context.utid != NONE && built->trace->thread.tid[context.utid] != NULL_INT;
        CaptureContext record = {
            name_of(built, context.name, context_id(built, i)),
            has_tid ? writer_id(built->writer, SPACE_OS_THREAD, NONE, built->os_threads[context.utid]) : 0};
        writer_put_context(built->writer, record, NONE, context.upid + 2);
    }
}

static void zone_write(ModelWriter *built, int64_t ts, Str name, uint16_t kind) {
    CaptureZone zone = {writer_ticks(built->writer, ts), writer_id(built->writer, SPACE_ZONE, NONE, name), kind,
                        built->context};
    WRITER_PUT(built->writer, CAPTURE_ZONES, zone);
}

static void zone_open(void *self, const Piece *piece) {
    ModelWriter *built = self;
    uint32_t *known = map_at(&built->named, 0, piece->name);
    if (*known == NONE) *VEC_ADD(built->arena, &built->zone_names) = *known = piece->name;
    zone_write(built, piece->ts, piece->name, ZONE_START);
}

static void zone_close(void *self, const Piece *piece) { zone_write(self, piece->end_ts, piece->name, ZONE_STOP); }

static void marker_write(void *self, const Piece *piece) {
    ModelWriter *built = self;
    CaptureMarker marker = {writer_ticks(built->writer, piece->ts), built->context};
    built->cut_names +=
        !field_fill(marker.text, sizeof marker.text, strings_bytes(&built->trace->strings, piece->name)) &&
        built->writer->is_counting;
    WRITER_PUT(built->writer, CAPTURE_MARKERS, marker);
}

static void lanes_write(ModelWriter *built, bool markers) {
    for (size_t i = 0; i < built->lanes.count; i++) {
        if ((built->lanes.at[i].subject == SUBJECT_MARKERS) != markers) continue;
        built->context = context_id(built, built->lane_contexts[i]);
        lane_walk(built->walker, &built->lanes.at[i],
                  markers ? (LaneVisitor){built, marker_write} : (LaneVisitor){built, zone_open, zone_close});
    }
}

static uint32_t task_id(ModelWriter *built, uint32_t task) {
    return task == NONE ? 0 : writer_id(built->writer, SPACE_TASK, NONE, task + 1);
}

static void task_event_write(ModelWriter *built, uint16_t kind, int64_t ts, uint32_t a, uint32_t b, uint32_t utid) {
    CaptureTask event = {ticks_in_scope(built, ts), task_id(built, a), task_id(built, b),
                         context_id_of_thread(built, utid), kind};
    WRITER_PUT(built->writer, CAPTURE_TASKS, event);
}

/* A reader sorts them by time, and keeps this order for ties. An edge comes as early as it can, since it opens the
 * task that waits, whose first sign may be an end. */
static void task_events_write(ModelWriter *built) {
    const TaskTable *tasks = &built->trace->task;
    const TaskRunTable *runs = &built->trace->task_run;
    const TaskEdgeTable *edges = &built->trace->task_edge;
    for (uint32_t run = 0; run < runs->table.count; run++)
        if (built->has_task[runs->task_id[run]])
            task_event_write(built, TASK_START, runs->ts[run], runs->task_id[run], NONE, runs->utid[run]);
    for (uint32_t edge = 0; edge < edges->table.count; edge++) {
        uint32_t from = edges->from_id[edge], run = built->first_runs_plus_1[from] - 1;
        if (built->has_task[from] && built->has_task[edges->to_id[edge]] && run != NONE)
            task_event_write(built, TASK_GATE, runs->ts[run], from, edges->to_id[edge], runs->utid[run]);
    }
    for (uint32_t task = 0; task < tasks->table.count; task++) {
        uint32_t run = built->first_runs_plus_1[task] - 1;
        if (!built->has_task[task] || tasks->ts[task] == NULL_INT) continue;
        if (run == NONE || tasks->ts[task] < runs->ts[run])
            task_event_write(built, TASK_END, tasks->ts[task], task, NONE, NONE);
        task_event_write(built, TASK_END, task_end_ts(tasks, task), task, NONE, tasks->utid[task]);
    }
}

static void names_write(ModelWriter *built, CaptureSection section) {
    const Trace *trace = built->trace;
    for (uint32_t task = 0; section == CAPTURE_TASK_NAMES && task < trace->task.table.count; task++) {
        if (!built->has_task[task]) continue;
        CaptureName name = name_of(built, trace_text(trace, trace->task.name[task]), task_id(built, task));
        WRITER_PUT(built->writer, section, name);
    }
    for (size_t i = 0; section == CAPTURE_ZONE_NAMES && i < built->zone_names.count; i++) {
        Str text = built->zone_names.at[i];
        CaptureName name = name_of(built, trace_text(trace, text), writer_id(built->writer, SPACE_ZONE, NONE, text));
        WRITER_PUT(built->writer, section, name);
    }
}

static void frames_write(ModelWriter *built) {
    const FrameTable *frames = &built->trace->frame;
    const RowScope *scope = row_scope_new(built->arena, built->trace, &frames->table);
    for (uint32_t row = 0; row < frames->table.count; row++) {
        if (frames->kind[row] != FRAME_ENGINE || !is_built(built, frames->upid[row]) || !row_scope_has(scope, row))
            continue;
        CaptureFrame frame = {ticks_in_scope(built, frames->ts[row]),
                              ticks_in_scope(built, frames->ts[row] + frames->dur[row]), (uint32_t)frames->number[row],
                              context_id_of_thread(built, frames->thread_id[row])};
        WRITER_PUT(built->writer, CAPTURE_FRAMES, frame);
    }
}

static void switch_write(ModelWriter *built, int64_t ts, uint32_t utid, bool runs) {
    uint32_t id = writer_id(built->writer, SPACE_OS_THREAD, NONE, built->os_threads[utid]);
    CaptureSwitch at = {ticks_in_scope(built, ts), runs ? 0 : id, runs ? id : 0};
    WRITER_PUT(built->writer, CAPTURE_SWITCHES, at);
}

/* A thread's last state needs one more switch to end it. */
static void switches_write(ModelWriter *built) {
    const ThreadStateTable *states = &built->trace->thread_state;
    uint32_t *lasts_plus_1 = ARENA_ARRAY(built->arena, uint32_t, built->trace->thread.table.count);
    for (size_t i = 0; i < built->states.count; i++) {
        uint32_t row = built->states.at[i], *last_plus_1 = &lasts_plus_1[states->utid[row]];
        bool runs = states->state[row] == STATE_RUNNING;
        if (!*last_plus_1 || runs != (states->state[*last_plus_1 - 1] == STATE_RUNNING))
            switch_write(built, states->ts[row], states->utid[row], runs);
        *last_plus_1 = row + 1;
    }
    for (uint32_t utid = 0; utid < built->trace->thread.table.count; utid++) {
        uint32_t row = lasts_plus_1[utid] - 1;
        if (row != NONE)
            switch_write(built, states->ts[row] + int_or(states->dur[row], 0), utid,
                         states->state[row] != STATE_RUNNING);
    }
}

void built_write(ModelWriter *built, CaptureSection section) {
    switch (section) {
    case CAPTURE_CONTEXTS: contexts_write(built); break;
    case CAPTURE_ZONES:
    case CAPTURE_MARKERS: lanes_write(built, section == CAPTURE_MARKERS); break;
    case CAPTURE_TASKS: task_events_write(built); break;
    case CAPTURE_FRAMES: frames_write(built); break;
    case CAPTURE_SWITCHES: switches_write(built); break;
    default: names_write(built, section);
    }
    if (section == CAPTURE_SWITCHES && !built->writer->is_counting && built->cut_names > 0)
        export_note(built->writer->export, text_format(built->arena, "%s name%s had to be shortened to fit",
                                                       label_count(built->cut_names).text, plural(built->cut_names)));
}
