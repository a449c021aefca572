#include "export/marks.h"

#include <inttypes.h>

#include "export/sample_runs.h"
#include "model/sched.h"

static void text_member_add(Text *text, const Trace *trace, const char *key, Str str) {
    if (!str) return;
    text_addf(text, ",\"%s\":", key);
    text_add_json(text, strings_bytes(&trace->strings, str));
}

static void int_member_add(Text *text, const char *key, int64_t number) {
    if (number != NULL_INT) text_addf(text, ",\"%s\":%" PRId64, key, number);
}

/* `thread` is the tid in the file; `pid` and `tid` are the trace's own. It leaves the object open. */
static void mark_begin(Text *text, const ExportTimeline *timeline, TableId table, uint32_t upid, uint32_t utid,
                       Str name) {
    const Trace *trace = timeline->walker->export->trace;
    Span span = scope_span(trace);
    text_addf(text, "{\"table\":\"%s\"", table_decls[table].name);
    text_member_add(text, trace, "track", name);
    if (table == TABLE_SCHED) int_member_add(text, "cpu_count", trace->source.cpu_count[0]);
    int_member_add(text, "start", span.start_ts - timeline->origin_ts);
    int_member_add(text, "end", span.end_ts - timeline->origin_ts);
    if (upid == NONE) return;
    int_member_add(text, "pid", trace->process.pid[upid]);
    if (!trace->process.name[upid]) text_add(text, ",\"unnamed_process\":true");
    if (utid == NONE) return;
    int_member_add(text, "thread", timeline->ids.tids[utid]);
    int_member_add(text, "tid", trace->thread.tid[utid]);
    text_member_add(text, trace, "thread_name", trace->thread.name[utid]);
    text_member_add(text, trace, "role", trace->thread.role[utid]);
}

void mark_add_lane(Text *text, const ExportTimeline *timeline, const Lane *lane) {
    const Trace *trace = timeline->walker->export->trace;
    TableId table = subject_table(lane->subject);
    mark_begin(text, timeline, table, lane->upid, lane->utid, lane->name);
    if (table == TABLE_SLICE && lane->rows.count > 0 && lane->utid != NONE &&
        !timeline->is_thread_track[trace->slice.track_id[lane->rows.at[0]]])
        text_add(text, ",\"async\":true");
    if (table == TABLE_SAMPLE) sample_runs_add(text, timeline->walker, lane, timeline->origin_ts);
    text_add_char(text, '}');
}

void mark_add_counter_track(Text *text, const ExportTimeline *timeline, const CounterTrack *counter_track) {
    mark_begin(text, timeline, TABLE_COUNTER, counter_track->upid, counter_track->utid, counter_track->name);
    text_add_char(text, '}');
}

static void json_visit(Text *json, const char *name, DetailVisitor *visit, void *self) {
    if (json->size == 0) return;
    text_add_char(json, ']');
    visit(self, name, (Value){VALUE_JSON, (uint32_t)json->size, .text = text_string(json)});
    json->size = 0;
}

static void task_details(const ExportTimeline *timeline, const Piece *piece, DetailVisitor *visit, void *self) {
    const TaskRunTable *runs = &timeline->walker->export->trace->task_run;
    const Arrows *edges = &timeline->dependencies;
    Text *json = &timeline->walker->json;
    json->size = 0;
    for (uint32_t i = timeline->task_runs.starts[piece->row]; i < timeline->task_runs.starts[piece->row + 1]; i++) {
        uint32_t run = timeline->task_runs.rows[i];
        if (runs->ts[run] > piece->end_ts) continue;
        text_addf(json, "%c{\"at\":%" PRId64, json->size ? ',' : '[', MAX(runs->ts[run] - piece->ts, 0));
        if (runs->utid[run] != NONE) int_member_add(json, "tid", timeline->ids.tids[runs->utid[run]]);
        text_add_char(json, '}');
    }
    json_visit(json, "runs", visit, self);
    if (edges->from.count == 0) return;
    for (uint32_t i = edges->reaching.starts[piece->row]; i < edges->reaching.starts[piece->row + 1]; i++)
        text_addf(json, "%c%" PRIu32, json->size ? ',' : '[', edges->from.at[edges->reaching.rows[i]]);
    json_visit(json, "after", visit, self);
}

/* A core's idle time is not drawn, and must not be taken for time of which nothing is known. */
static void sched_slice_details(const ExportTimeline *timeline, const Piece *piece, DetailVisitor *visit, void *self) {
    static const char *const columns[] = {"cpu", "end_state", "migrated"};
    const Trace *trace = timeline->walker->export->trace;
    const SchedTable *sched_slices = &trace->sched;
    visit(self, "thread", value_int(timeline->ids.tids[sched_slices->utid[piece->row]]));
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        Value value = trace_cell_named(trace, TABLE_SCHED, columns[i], piece->row);
        if (value.kind != VALUE_NULL) visit(self, columns[i], value);
    }
    uint32_t next = timeline->next_sched_slices_plus_1[piece->row] - 1;
    if (next != NONE && thread_is_idle(trace, sched_slices->utid[next]) && sched_slices->ts[next] == piece->end_ts)
        visit(self, "idle_after",
              value_int(scope_clip(&trace->scope, sched_slices->ts[next], sched_known_dur(sched_slices, next))));
}

static void frame_details(Walker *walker, const Piece *frame, DetailVisitor *visit, void *self) {
    const Trace *trace = walker->export->trace;
    Str module = frame->row == NONE ? STR_NULL : trace->stack.module[frame->row],
        *last = VEC_AT(walker->json.arena, &walker->modules, frame->name);
    if (module != *last) visit(self, EXPORTED_MODULE, value_text(trace_text(trace, module)));
    *last = module;
    if (frame->row != NONE && stack_is_inlined(trace, &trace->stack, frame->row))
        visit(self, EXPORTED_INLINED, value_int(true));
}

void marked_details(const ExportTimeline *timeline, const Lane *lane, const Piece *piece, DetailVisitor *visit,
                    void *self) {
    const Trace *trace = timeline->walker->export->trace;
    TableId table = subject_table(lane->subject);
    if (table == TABLE_SAMPLE) {
        frame_details(timeline->walker, piece, visit, self);
        return;
    }
    piece_details(timeline->walker, lane, piece, visit, self);
    if (table == TABLE_SLICE) return;
    if (trace_cell_named(trace, table, "dur", piece->row).kind == VALUE_NULL) visit(self, "endless", value_int(true));
    if (table == TABLE_SCHED) sched_slice_details(timeline, piece, visit, self);
    if (table == TABLE_TASK) task_details(timeline, piece, visit, self);
    if (table == TABLE_EXCEPTION && trace->exception.dispatch_dur[piece->row] != NULL_INT)
        visit(self, "dispatch_dur", value_int(trace->exception.dispatch_dur[piece->row]));
    if (table == TABLE_THREAD_STATE && state_is_ready(trace->thread_state.state[piece->row]) &&
        trace->thread_state.home_cpu[piece->row] != NULL_U16)
        visit(self, "home_cpu", value_int(trace->thread_state.home_cpu[piece->row]));
    uint32_t other = table == TABLE_FRAME          ? trace->frame.thread_id[piece->row]
                     : table == TABLE_CONTENTION   ? trace->contention.owner_utid[piece->row]
                     : table == TABLE_THREAD_STATE ? trace->thread_state.waker_utid[piece->row]
                                                   : NONE;
    const char *role = table == TABLE_FRAME ? "tid" : table == TABLE_CONTENTION ? "owner_tid" : "waker_tid";
    if (other != NONE) visit(self, role, value_int(timeline->ids.tids[other]));
}
