/* Perfetto's protobuf trace: track events on one sequence, with interned names. Field numbers are those of
 * perfetto_trace.proto. */
#include "analysis/labels.h"
#include "base/pipeline.h"
#include "export/marks.h"
#include "export/perfetto_sched.h"
#include "export/protobuf.h"

enum {
    PACKET_TS = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_TRACK = 60
};
enum { STATE_CLEARED = 1, NEEDS_STATE = 2 };
enum { INTERNED_CATEGORY = 1, INTERNED_NAME = 2 };
enum { ENTRY_ID = 1, ENTRY_TEXT = 2 };
enum {
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8,
    TRACK_DESCRIPTION = 14
};
enum { OWNER_PID = 1, OWNER_TID = 2, THREAD_NAME = 5, PROCESS_NAME = 6 };
enum {
    EVENT_CATEGORY = 3,
    EVENT_DETAIL = 4,
    EVENT_TYPE = 9,
    EVENT_NAME = 10,
    EVENT_TRACK = 11,
    EVENT_VALUE = 44,
    EVENT_FLOW = 47,
    EVENT_FLOW_END = 48
};
enum { TYPE_BEGIN = 1, TYPE_END, TYPE_INSTANT, TYPE_COUNTER };
enum { DETAIL_UINT = 3, DETAIL_INT = 4, DETAIL_REAL = 5, DETAIL_TEXT = 6, DETAIL_JSON = 9, DETAIL_NAME = 10 };

typedef struct {
    Export *export;
    ExportTimeline timeline;
    Text *out;
    VEC(uint8_t) interned;                  /* by string: a bit for each field that it is in */
    uint64_t *process_uuids, *thread_uuids; /* by upid + 1, and by utid; 0 until described */
    const Lane **leaders;                   /* by utid: the lane that is the thread's own track, or NULL */
    Text mark;
    uint64_t last_uuid;
    uint64_t *lane_tracks; /* by lane */
    SliceLinks links;
    const Lane *lane;
    uint64_t track;
    size_t packet, body; /* open messages */
} Writer;

static void packet_begin(Writer *writer, unsigned flags) {
    writer->packet = proto_begin(writer->out, PERFETTO_PACKET);
    proto_uint(writer->out, PACKET_SEQUENCE, 1);
    if (flags) proto_uint(writer->out, PACKET_FLAGS, flags);
}

static void packet_end(Writer *writer) {
    proto_end(writer->out, writer->body);
    proto_end(writer->out, writer->packet);
    if (writer->out == &writer->export->sink->text) sink_pause(writer->export->sink);
}

static uint64_t track_begin(Writer *writer) {
    packet_begin(writer, 0);
    writer->body = proto_begin(writer->out, PACKET_TRACK);
    proto_uint(writer->out, TRACK_UUID, ++writer->last_uuid);
    return writer->last_uuid;
}

static uint64_t process_track(Writer *writer, uint32_t upid) {
    uint64_t *uuid = &writer->process_uuids[upid + 1];
    if (*uuid) return *uuid;
    *uuid = track_begin(writer);
    size_t start = proto_begin(writer->out, TRACK_PROCESS);
    proto_uint(writer->out, OWNER_PID, ids_pid(&writer->timeline.ids, upid));
    proto_bytes(writer->out, PROCESS_NAME, bytes_of(timeline_process_name(writer->export, upid)));
    proto_end(writer->out, start);
    packet_end(writer);
    return *uuid;
}

/* For whichever of the two is not NULL. No message may be open. */
static Bytes mark_make(Writer *writer, const Lane *lane, const CounterTrack *counter_track) {
    writer->mark.size = 0;
    text_add(&writer->mark, EXPORTED_LANE_MARK);
    if (lane)
        mark_add_lane(&writer->mark, &writer->timeline, lane);
    else
        mark_add_counter_track(&writer->mark, &writer->timeline, counter_track);
    return text_bytes(&writer->mark);
}

static uint64_t thread_track(Writer *writer, uint32_t utid) {
    const Trace *trace = writer->export->trace;
    uint64_t *uuid = &writer->thread_uuids[utid];
    if (*uuid) return *uuid;
    process_track(writer, trace->thread.upid[utid]);
    Bytes mark = writer->leaders[utid] ? mark_make(writer, writer->leaders[utid], NULL) : (Bytes){0};
    *uuid = track_begin(writer);
    size_t start = proto_begin(writer->out, TRACK_THREAD);
    proto_uint(writer->out, OWNER_PID, writer->timeline.ids.pids[trace->thread.upid[utid]]);
    proto_uint(writer->out, OWNER_TID, writer->timeline.ids.tids[utid]);
    if (thread_title(trace, utid))
        proto_bytes(writer->out, THREAD_NAME, strings_bytes(&trace->strings, thread_title(trace, utid)));
    proto_end(writer->out, start);
    if (mark.size > 0) proto_bytes(writer->out, TRACK_DESCRIPTION, mark);
    packet_end(writer);
    return *uuid;
}

static uint64_t child_track(Writer *writer, uint32_t upid, uint32_t utid, const Lane *lane,
                            const CounterTrack *counter_track) {
    uint64_t parent = utid == NONE ? process_track(writer, upid) : thread_track(writer, utid);
    Bytes mark = mark_make(writer, lane, counter_track);
    uint64_t uuid = track_begin(writer);
    proto_uint(writer->out, TRACK_PARENT, parent);
    proto_bytes(writer->out, TRACK_NAME,
                strings_bytes(&writer->export->trace->strings, lane ? lane->name : counter_track->name));
    if (counter_track) proto_bytes(writer->out, TRACK_COUNTER, (Bytes){0});
    proto_bytes(writer->out, TRACK_DESCRIPTION, mark);
    packet_end(writer);
    return uuid;
}

/* Its id is its number + 1, as 0 is none. */
static inline void string_intern(Writer *writer, unsigned field, Str str) {
    uint8_t *interned = VEC_AT(writer->out->arena, &writer->interned, str);
    if (*interned >> field & 1) return;
    *interned |= (uint8_t)(1 << field);
    packet_begin(writer, NEEDS_STATE);
    writer->body = proto_begin(writer->out, PACKET_INTERNED);
    size_t start = proto_begin(writer->out, field);
    proto_uint(writer->out, ENTRY_ID, str + 1);
    proto_bytes(writer->out, ENTRY_TEXT, strings_bytes(&writer->export->trace->strings, str));
    proto_end(writer->out, start);
    packet_end(writer);
}

static void event_begin(Writer *writer, unsigned type, int64_t ts) {
    packet_begin(writer, NEEDS_STATE);
    proto_uint(writer->out, PACKET_TS, (uint64_t)(ts - writer->timeline.origin_ts));
    writer->body = proto_begin(writer->out, PACKET_EVENT);
    proto_uint(writer->out, EVENT_TYPE, type);
    proto_uint(writer->out, EVENT_TRACK, writer->track);
}

static void detail_write(void *self, const char *name, Value value) {
    Text *out = ((Writer *)self)->out;
    size_t start = proto_begin(out, EVENT_DETAIL);
    proto_bytes(out, DETAIL_NAME, bytes_of(name));
    if (value.kind == VALUE_REAL)
        proto_fixed64(out, DETAIL_REAL, &value.real);
    else if (value.kind == VALUE_INT || value.kind == VALUE_UINT)
        proto_uint(out, value.kind == VALUE_INT ? DETAIL_INT : DETAIL_UINT, (uint64_t)value.integer);
    else
        proto_bytes(out, value.kind == VALUE_TEXT ? DETAIL_TEXT : DETAIL_JSON, value_bytes(value));
    proto_end(out, start);
}

static void arrow_write(void *self, uint64_t number, bool leaves) {
    proto_fixed64(((Writer *)self)->out, leaves ? EVENT_FLOW : EVENT_FLOW_END, &number);
}

static void lane_enter(Writer *writer) {
    writer->track = writer->lane_tracks[writer->lane - writer->timeline.lanes.at];
}

/* Its names have been interned. */
static void interned_piece_open(void *self, const Piece *piece) {
    Writer *writer = self;
    lane_enter(writer);
    event_begin(writer, writer->lane->subject == SUBJECT_MARKERS ? TYPE_INSTANT : TYPE_BEGIN, piece->ts);
    proto_uint(writer->out, EVENT_CATEGORY, piece->category + 1);
    proto_uint(writer->out, EVENT_NAME, piece->name + 1);
    marked_details(&writer->timeline, writer->lane, piece, detail_write, writer);
    timeline_arrows(&writer->timeline, writer->lane, piece, arrow_write, writer);
    packet_end(writer);
}

static void piece_open(void *self, const Piece *piece) {
    string_intern(self, INTERNED_CATEGORY, piece->category);
    string_intern(self, INTERNED_NAME, piece->name);
    interned_piece_open(self, piece);
}

static void piece_close(void *self, const Piece *piece) {
    Writer *writer = self;
    if (writer->lane->subject == SUBJECT_MARKERS) return;
    lane_enter(writer);
    event_begin(writer, TYPE_END, piece->end_ts);
    packet_end(writer);
}

enum { UNIT_SLICES = 1 << 13, UNITS_BETWEEN_RELEASES = 4 };

typedef struct {
    Text out;
    Walker *walker;
} SliceEncoder;

static void unit_encode(const void *context, Worker *worker, size_t unit) {
    Writer writer = *(const Writer *)context;
    SliceEncoder *own = worker->state;
    if (!own->walker) *own = (SliceEncoder){{worker->arena}, walker_new(worker->arena, writer.export)};
    own->out.size = 0;
    writer.out = &own->out;
    writer.timeline.walker = own->walker;
    slice_rows_walk(writer.export, &writer.links, unit * UNIT_SLICES,
                    MIN((unit + 1) * UNIT_SLICES, writer.export->trace->slice.table.count), &writer.lane,
                    (LaneVisitor){&writer, interned_piece_open, piece_close});
}

static void unit_write(void *context, Worker *worker, size_t unit) {
    const Export *export = ((Writer *)context)->export;
    sink_add(export->sink, text_bytes(&((SliceEncoder *)worker->state)->out));
    if (unit % UNITS_BETWEEN_RELEASES == 0)
        VEC_EACH(const Blob, blob, export->trace->blobs) blob_release(blob, 0, blob->bytes.size);
}

/* In time order, as the input mostly has their arguments, so that little of it need be in memory at once. */
static void slices_write(Writer *writer) {
    const SliceTable *slices = &writer->export->trace->slice;
    writer->links = slice_links_new(writer->export, writer->timeline.lanes);
    for (uint32_t row = 0; row < slices->table.count; row++) {
        if (writer->links.previous[row] == row) continue;
        string_intern(writer, INTERNED_CATEGORY, slices->category[row]);
        string_intern(writer, INTERNED_NAME, slices->name[row]);
    }
    pipeline_run(writer->export->context.arena,
                 &(Pipeline){((size_t)slices->table.count + UNIT_SLICES - 1) / UNIT_SLICES, writer->export->trace->jobs,
                             sizeof(SliceEncoder), writer, unit_encode, unit_write});
}

static void lanes_write(Writer *writer) {
    LaneVec lanes = writer->timeline.lanes;
    writer->lane_tracks = ARENA_ARRAY(writer->export->context.arena, uint64_t, lanes.count);
    VEC_EACH(const Lane, lane, lanes)
        writer->lane_tracks[lane - lanes.at] =
            lane->is_first ? thread_track(writer, lane->utid) : child_track(writer, lane->upid, lane->utid, lane, NULL);
    slices_write(writer);
    VEC_EACH(const Lane, lane, lanes) {
        if (subject_table(lane->subject) != TABLE_SLICE)
            lane_walk(writer->timeline.walker, writer->lane = lane, (LaneVisitor){writer, piece_open, piece_close});
    }
}

static void counter_track_write(Writer *writer, const CounterTrack *counter_track) {
    writer->track = child_track(writer, counter_track->upid, counter_track->utid, NULL, counter_track);
    for (size_t i = 0; i < counter_track->points.count; i++) {
        event_begin(writer, TYPE_COUNTER, counter_track->points.at[i].ts);
        proto_fixed64(writer->out, EVENT_VALUE, &counter_track->points.at[i].value);
        packet_end(writer);
    }
}

void perfetto_write(Export *export) {
    Arena *arena = export->context.arena;
    const Trace *trace = export->trace;
    bool has_cores = export->held.of[SUBJECT_SCHED] > 0;
    Writer writer = {export,
                     export_timeline_new(export, has_cores ? SUBJECT_BIT(SCHED) | SUBJECT_BIT(STATES) : 0, INT64_MAX),
                     &export->sink->text,
                     .process_uuids = ARENA_ARRAY(arena, uint64_t, trace->process.table.count + 1),
                     .thread_uuids = ARENA_ARRAY(arena, uint64_t, trace->thread.table.count),
                     ARENA_ARRAY(arena, const Lane *, trace->thread.table.count),
                     {arena}};
    for (size_t i = 0; i < writer.timeline.lanes.count; i++) {
        const Lane *lane = &writer.timeline.lanes.at[i];
        if (lane->is_first) writer.leaders[lane->utid] = lane;
    }
    packet_begin(&writer, STATE_CLEARED);
    proto_end(writer.out, writer.packet);
    for (uint32_t utid = 0; has_cores && utid < trace->thread.table.count; utid++)
        if (scope_has_thread(&trace->scope, utid) && !thread_is_idle(trace, utid)) thread_track(&writer, utid);
    lanes_write(&writer);
    for (size_t i = 0; i < writer.timeline.counter_tracks.count; i++)
        counter_track_write(&writer, &writer.timeline.counter_tracks.at[i]);
    if (has_cores) perfetto_sched_write(export, &writer.timeline);
    string_intern(&writer, INTERNED_NAME, trace_intern(export->trace, export_stamp(export, true)));
}
