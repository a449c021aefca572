/* Chrome's trace event JSON. It has only threads, so every lane but a thread's first gets a made-up one. */
#include <inttypes.h>

#include "analysis/value_text.h"
#include "base/units.h"
#include "export/chrome_sums.h"
#include "export/marks.h"

typedef struct {
    Export *export;
    ExportTimeline timeline;
    Text *text;
    VEC(Bytes) quoted; /* by string */
    bool *named;       /* by upid + 1 */
    const Lane *lane;
    const Piece *piece;
    Text owner; /* `,"pid":1,"tid":2` */
    bool has_events, has_args;
    ChromeSums sums;
    int64_t begun_ts; /* of the last sampled frame */
    VEC(Piece) ended; /* sampled frames whose ends are not written yet */
} Writer;

static void add_string(Writer *writer, Str str) {
    Arena *arena = writer->text->arena;
    Bytes *quoted = VEC_AT(arena, &writer->quoted, str);
    if (quoted->at) {
        text_add_bytes(writer->text, *quoted);
        return;
    }
    size_t start = writer->text->size;
    text_add_json(writer->text, strings_bytes(&writer->export->trace->strings, str));
    *quoted = (Bytes){(const uint8_t *)writer->text->at + start, writer->text->size - start};
    quoted->at = (const uint8_t *)arena_copy(arena, *quoted);
}

/* `ts` may be NULL_INT. */
static void event_begin(Writer *writer, char phase, int64_t ts) {
    text_add(writer->text, writer->has_events ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
    writer->has_events = true;
    text_add_char(writer->text, phase);
    text_add_char(writer->text, '"');
    text_add_bytes(writer->text, text_bytes(&writer->owner));
    if (ts == NULL_INT) return;
    text_add(writer->text, ",\"ts\":");
    sink_add_time(writer->export->sink, (uint64_t)(ts - writer->timeline.origin_ts), NS_PER_US);
}

static void name_write(Writer *writer, const char *what, const char *name) {
    event_begin(writer, 'M', NULL_INT);
    text_addf(writer->text, ",\"name\":\"%s_name\",\"args\":{\"name\":", what);
    text_add_json(writer->text, bytes_of(name));
    text_add(writer->text, "}}");
}

static void owner_set(Writer *writer, uint32_t upid, uint32_t tid) {
    writer->owner.size = 0;
    text_addf(&writer->owner, ",\"pid\":%u,\"tid\":%u", ids_pid(&writer->timeline.ids, upid), tid);
    if (!writer->named[upid + 1]) name_write(writer, "process", timeline_process_name(writer->export, upid));
    writer->named[upid + 1] = true;
}

static void detail_write(void *self, const char *name, Value value) {
    Writer *writer = self;
    text_add(writer->text, writer->has_args ? "," : ",\"args\":{");
    writer->has_args = true;
    text_add_json(writer->text, bytes_of(name));
    text_add_char(writer->text, ':');
    value_write_json(writer->text, value);
}

/* speedscope makes arguments part of a frame's name, so the module goes into the category that was just written. */
static void module_write(void *self, const char *name, Value module) {
    if (strcmp(name, EXPORTED_MODULE) != 0) {
        detail_write(self, name, module);
        return;
    }
    Text *text = ((Writer *)self)->text;
    size_t quote = --text->size;
    value_write_json(text, module);
    text->at[quote] = ',';
}

static void arrow_write(void *self, uint64_t number, bool leaves) {
    Writer *writer = self;
    event_begin(writer, leaves ? 's' : 'f', writer->piece->ts);
    text_add(writer->text, leaves ? ",\"name\":\"flow\",\"cat\":\"flow\",\"id\":"
                                  : ",\"name\":\"flow\",\"cat\":\"flow\",\"bp\":\"e\",\"id\":");
    text_add_uint(writer->text, number);
    text_add_char(writer->text, '}');
}

/* Where a begin ties with an end of its name, speedscope takes the begin first and loses the nesting. Such ends are
 * written 0.3 ns early, which rounds to the true time. `next` may be NULL. */
static void ends_write(Writer *writer, const Piece *next) {
    bool is_tied = false;
    for (size_t i = 0; next && i < writer->ended.count; i++)
        is_tied |= writer->ended.at[i].end_ts == next->ts && writer->ended.at[i].name == next->name;
    for (size_t i = 0; i < writer->ended.count; i++) {
        const Piece *piece = &writer->ended.at[i];
        bool is_early = is_tied && piece->end_ts == next->ts && writer->begun_ts < next->ts;
        event_begin(writer, 'E', is_early ? NULL_INT : piece->end_ts);
        int64_t ns = piece->end_ts - writer->timeline.origin_ts - 1;
        if (is_early) text_addf(writer->text, ",\"ts\":%" PRId64 ".%03d7", ns / NS_PER_US, (int)(ns % NS_PER_US));
        text_add(writer->text, ",\"name\":");
        add_string(writer, piece->name);
        text_add(writer->text, ",\"cat\":\"sample\"}");
    }
    writer->ended.count = 0;
    if (next) writer->begun_ts = next->ts;
}

static void dur_write(Writer *writer, const Piece *piece) {
    double dur_us = chrome_sums_dur_us(&writer->sums, piece);
    text_add(writer->text, ",\"dur\":");
    if (isnan(dur_us))
        sink_add_time(writer->export->sink, (uint64_t)(piece->end_ts - piece->ts), NS_PER_US);
    else
        text_addf(writer->text, "%.17g", dur_us);
}

/* speedscope never ends a slice of no length that starts with another, and passes over instants. */
static void piece_open(void *self, const Piece *piece) {
    Writer *writer = self;
    Subject subject = writer->lane->subject;
    if (subject == SUBJECT_SAMPLES) {
        ends_write(writer, piece);
        event_begin(writer, 'B', piece->ts);
    } else if (subject == SUBJECT_MARKERS ||
               (piece->end_ts == piece->ts && chrome_sums_shares_start(&writer->sums, piece))) {
        event_begin(writer, 'i', piece->ts);
        text_add(writer->text,
                 subject == SUBJECT_MARKERS && writer->lane->utid == NONE ? ",\"s\":\"p\"" : ",\"s\":\"t\"");
    } else {
        event_begin(writer, 'X', piece->ts);
        dur_write(writer, piece);
    }
    text_add(writer->text, ",\"name\":");
    add_string(writer, piece->name);
    text_add(writer->text, ",\"cat\":");
    add_string(writer, piece->category);
    writer->has_args = false;
    marked_details(&writer->timeline, writer->lane, piece, subject == SUBJECT_SAMPLES ? module_write : detail_write,
                   writer);
    text_add(writer->text, writer->has_args ? "}}" : "}");
    writer->piece = piece;
    timeline_arrows(&writer->timeline, writer->lane, piece, arrow_write, writer);
}

static void sampled_close(void *self, const Piece *piece) {
    Writer *writer = self;
    *VEC_ADD(writer->text->arena, &writer->ended) = *piece;
}

static void mark_begin(Writer *writer) {
    event_begin(writer, 'M', NULL_INT);
    text_add(writer->text, ",\"name\":\"" EXPORTED_LANE_MARK "\",\"args\":");
}

/* Returns its tid. */
static uint32_t lane_describe(Writer *writer, const Lane *lane) {
    uint32_t tid = lane->is_first ? writer->timeline.ids.tids[lane->utid] : ids_make_up(&writer->timeline.ids);
    owner_set(writer, lane->upid, tid);
    mark_begin(writer);
    mark_add_lane(writer->text, &writer->timeline, lane);
    text_add_char(writer->text, '}');
    name_write(writer, "thread", lane_title(writer->export, lane));
    sink_pause(writer->export->sink);
    return tid;
}

static void lane_write(Writer *writer, const Lane *lane, uint32_t tid) {
    writer->lane = writer->sums.lane = lane;
    writer->sums.first_us = NAN;
    writer->sums.open.count = 0;
    owner_set(writer, lane->upid, tid);
    lane_walk(writer->timeline.walker, lane,
              (LaneVisitor){writer, piece_open, lane->subject == SUBJECT_SAMPLES ? sampled_close : NULL});
    ends_write(writer, NULL);
}

static void counter_track_write(Writer *writer, const CounterTrack *counter_track) {
    owner_set(writer, counter_track->upid, ids_make_up(&writer->timeline.ids));
    mark_begin(writer);
    mark_add_counter_track(writer->text, &writer->timeline, counter_track);
    text_add_char(writer->text, '}');
    for (size_t i = 0; i < counter_track->points.count; i++) {
        event_begin(writer, 'C', counter_track->points.at[i].ts);
        text_add(writer->text, ",\"name\":");
        add_string(writer, counter_track->name);
        if (counter_track->same_names > 0) text_addf(writer->text, ",\"id\":%u", counter_track->same_names);
        text_add(writer->text, ",\"args\":{\"value\":");
        text_add_real(writer->text, counter_track->points.at[i].value, false);
        text_add(writer->text, "}}");
        sink_pause(writer->export->sink);
    }
}

/* The wall time at which `ts` is 0, as PyTorch writes it. */
static void base_time_write(Writer *writer) {
    const SourceTable *sources = &writer->export->trace->source;
    if (sources->wall_start_ts[0] == NULL_INT) return;
    int64_t wall_ns = sources->wall_start_ts[0] - (sources->start_ts[0] - writer->timeline.origin_ts);
    if (wall_ns >= 0) text_addf(writer->text, "\"baseTimeNanoseconds\":%" PRId64 ",", wall_ns);
}

void chrome_write(Export *export) {
    Arena *arena = export->context.arena;
    Writer writer = {export, export_timeline_new(export, 0, CHROME_MOST_EXACT_TS), &export->sink->text,
                     .named = ARENA_ARRAY(arena, bool, export->trace->process.table.count + 1), .owner.arena = arena};
    writer.sums = (ChromeSums){arena, export->trace, .origin_ts = writer.timeline.origin_ts};
    LaneVec lanes = writer.timeline.lanes;
    uint32_t *tids = ARENA_ARRAY(arena, uint32_t, lanes.count);
    text_add(writer.text, "{\"traceEvents\":[");
    for (size_t i = 0; i < lanes.count; i++) tids[i] = lane_describe(&writer, &lanes.at[i]);
    for (size_t i = 0; i < lanes.count; i++) lane_write(&writer, &lanes.at[i], tids[i]);
    for (size_t i = 0; i < writer.timeline.counter_tracks.count; i++)
        counter_track_write(&writer, &writer.timeline.counter_tracks.at[i]);
    text_add(writer.text, "\n],\"displayTimeUnit\":\"ns\",");
    base_time_write(&writer);
    text_addf(writer.text, "\"otherData\":{\"origin\":\"%s\"}}\n", export_stamp(export, true));
}
