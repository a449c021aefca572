/* Chrome's trace event JSON. It has only threads, so every lane but a thread's first gets a made-up one. */
#include "base/units.h"
#include "export/timeline.h"
#include "model/value_text.h"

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

static void arrow_write(void *self, uint64_t number, bool leaves) {
    Writer *writer = self;
    event_begin(writer, leaves ? 's' : 'f', writer->piece->ts);
    text_add(writer->text, leaves ? ",\"name\":\"flow\",\"cat\":\"flow\",\"id\":"
                                  : ",\"name\":\"flow\",\"cat\":\"flow\",\"bp\":\"e\",\"id\":");
    text_add_uint(writer->text, number);
    text_add_char(writer->text, '}');
}

static void piece_open(void *self, const Piece *piece) {
    Writer *writer = self;
    Subject subject = writer->lane->subject;
    event_begin(writer, (char)(subject == SUBJECT_SAMPLES ? 'B' : subject == SUBJECT_MARKERS ? 'i' : 'X'), piece->ts);
    if (subject == SUBJECT_MARKERS) {
        text_add(writer->text, writer->lane->utid == NONE ? ",\"s\":\"p\"" : ",\"s\":\"t\"");
    } else if (subject != SUBJECT_SAMPLES) {
        text_add(writer->text, ",\"dur\":");
        sink_add_time(writer->export->sink, (uint64_t)(piece->end_ts - piece->ts), NS_PER_US);
    }
    text_add(writer->text, ",\"name\":");
    add_string(writer, piece->name);
    text_add(writer->text, ",\"cat\":");
    add_string(writer, piece->category);
    writer->has_args = false;
    piece_details(writer->timeline.walker, writer->lane, piece, detail_write, writer);
    text_add(writer->text, writer->has_args ? "}}" : "}");
    writer->piece = piece;
    timeline_arrows(&writer->timeline, writer->lane, piece, arrow_write, writer);
}

static void sampled_close(void *self, const Piece *piece) {
    Writer *writer = self;
    event_begin(writer, 'E', piece->end_ts);
    text_add(writer->text, ",\"name\":");
    add_string(writer, piece->name);
    text_add(writer->text, ",\"cat\":\"sample\"}");
}

static void lane_write(Writer *writer, const Lane *lane) {
    Ids *ids = &writer->timeline.ids;
    writer->lane = lane;
    owner_set(writer, lane->upid, lane->leads ? ids->tids[lane->utid] : ids_make_up(ids));
    name_write(writer, "thread", lane_title(writer->export, lane));
    lane_walk(writer->timeline.walker, lane,
              (LaneVisitor){writer, piece_open, lane->subject == SUBJECT_SAMPLES ? sampled_close : NULL});
}

static void gauge_write(Writer *writer, const Gauge *gauge) {
    owner_set(writer, gauge->upid, ids_pid(&writer->timeline.ids, gauge->upid));
    for (size_t i = 0; i < gauge->points.count; i++) {
        event_begin(writer, 'C', gauge->points.at[i].ts);
        text_add(writer->text, ",\"name\":");
        add_string(writer, gauge->name);
        text_add(writer->text, ",\"args\":{\"value\":");
        text_add_real(writer->text, gauge->points.at[i].value, false);
        text_add(writer->text, "}}");
        sink_pause(writer->export->sink);
    }
}

void chrome_write(Export *export) {
    const int64_t most_exact_ts = 1LL << 50; /* as microseconds in a double */
    Arena *arena = export->inquiry.arena;
    Writer writer = {export, export_timeline_new(export, 0, most_exact_ts), &export->sink->text,
                     .named = ARENA_ARRAY(arena, bool, export->trace->process.table.count + 1), .owner.arena = arena};
    text_add(writer.text, "{\"traceEvents\":[");
    for (size_t i = 0; i < writer.timeline.lanes.count; i++) lane_write(&writer, &writer.timeline.lanes.at[i]);
    for (size_t i = 0; i < writer.timeline.gauges.count; i++) gauge_write(&writer, &writer.timeline.gauges.at[i]);
    text_add(writer.text, "\n],\"displayTimeUnit\":\"ns\",");
    text_addf(writer.text, "\"otherData\":{\"origin\":\"%s\"}}\n", export_stamp(export, true));
}
