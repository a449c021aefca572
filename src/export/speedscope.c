/* speedscope's own JSON: a profile of events for each lane, or one of weighed stacks for what has no place in time. The
 * frames come last, once they are known. */
#include "analysis/labels.h"
#include "analysis/profile/samples.h"
#include "base/units.h"
#include "export/lanes.h"

typedef struct {
    Export *export;
    Text *text;
    int64_t origin_ts, last_ts;
    IndexVec frames_plus_1; /* by string, for those that are only a name */
    Map placed_frames;      /* by the name, the file, the line and whether it was inlined */
    VEC(Location) frames;
    bool is_sampled; /* the lane at hand */
    bool has_profiles, has_events;
    char time[32]; /* `last_ts` as it was written: many events share one */
    size_t time_size;
} Writer;

static inline uint32_t frame_of(Writer *writer, Str name) {
    uint32_t *frame_plus_1 = VEC_AT(writer->text->arena, &writer->frames_plus_1, name);
    if (UNLIKELY(*frame_plus_1 == 0)) {
        *VEC_ADD(writer->text->arena, &writer->frames) = (Location){.function = name};
        *frame_plus_1 = (uint32_t)writer->frames.count;
    }
    return *frame_plus_1 - 1;
}

static uint32_t frame_of_stack(Writer *writer, const StackTable *stacks, uint32_t stack) {
    const LocationTable *rows = &writer->export->trace->location;
    uint32_t row = stacks->location_id[stack];
    if (row == NONE || (!rows->file[row] && rows->inlined[row] != true))
        return frame_of(writer, stacks->function[stack]);
    Location place = locations_get(writer->export->trace, row);
    place.function = stacks->function[stack];
    uint32_t *frame =
        map_at(&writer->placed_frames, place.function, pair_key(place.file, place.line << 1 | place.is_inlined));
    if (*frame == NONE) *frame = (uint32_t)writer->frames.count, *VEC_ADD(writer->text->arena, &writer->frames) = place;
    return *frame;
}

/* speedscope takes frames with one `key` for one function. */
static void frame_write(const Writer *writer, const Location *frame) {
    const Strings *strings = &writer->export->trace->strings;
    Text *text = writer->text;
    text_add(text, "\n{\"name\":");
    text_add_json(text, strings_bytes(strings, frame->function));
    if (frame->file) {
        text_add(text, ",\"file\":"), text_add_json(text, strings_bytes(strings, frame->file));
        text_add(text, ",\"module\":"),
            frame->module ? text_add_json(text, strings_bytes(strings, frame->module)) : text_add(text, "null");
    }
    if (frame->line) text_addf(text, ",\"line\":%u", frame->line);
    if (frame->is_inlined) text_add(text, ",\"inlined\":true");
    if (frame->file || frame->is_inlined) text_addf(text, ",\"key\":\"f%u\"", frame->function);
    text_add_char(text, '}');
}

static void time_write(Writer *writer, int64_t ts) {
    Text *text = writer->text;
    if (ts == writer->last_ts) {
        text_add_bytes(text, (Bytes){(const uint8_t *)writer->time, writer->time_size});
        return;
    }
    size_t start = text->size;
    sink_add_time(writer->export->sink, (uint64_t)(ts - writer->origin_ts), NS_PER_MS);
    memcpy(writer->time, text->at + start, writer->time_size = text->size - start);
    writer->last_ts = ts;
}

static inline void event_write(Writer *writer, Bytes opening, const Piece *piece, int64_t ts) {
    Text *text = writer->text;
    if (writer->has_events) text_add_char(text, ',');
    writer->has_events = true;
    text_add_bytes(text, opening);
    text_add_uint(text, writer->is_sampled && piece->row != NONE
                            ? frame_of_stack(writer, &writer->export->trace->stack, piece->row)
                            : frame_of(writer, piece->name));
    text_add_bytes(text, bytes_of(",\"at\":"));
    time_write(writer, ts);
    text_add_char(text, '}');
}

static void piece_open(void *self, const Piece *piece) {
    event_write(self, bytes_of("\n{\"type\":\"O\",\"frame\":"), piece, piece->ts);
}

static void piece_close(void *self, const Piece *piece) {
    event_write(self, bytes_of("\n{\"type\":\"C\",\"frame\":"), piece, piece->end_ts);
}

static void profile_begin(Writer *writer, const char *type, const char *name, const char *unit) {
    text_addf(writer->text, "%s\n{\"type\":\"%s\",\"unit\":\"%s\",\"name\":", writer->has_profiles ? "," : "", type,
              unit);
    text_add_json(writer->text, bytes_of(name));
    writer->has_profiles = true;
}

static void lane_write(Writer *writer, Walker *walker, const Lane *lane) {
    const Export *export = writer->export;
    const Trace *trace = export->trace;
    Arena *arena = export->context.arena;
    const char *title =
        lane->subject == SUBJECT_SAMPLES ? thread_label(arena, trace, lane->utid) : lane_title(export, lane);
    if (trace->process.table.count > 1)
        title = text_format(arena, "%s: %s", process_label(arena, trace, lane->upid), title);
    profile_begin(writer, "evented", title, "milliseconds");
    text_add(writer->text, ",\"startValue\":");
    time_write(writer, MAX(writer->origin_ts, export->context.scope.start_ts));
    text_add(writer->text, ",\"events\":[");
    writer->has_events = false;
    writer->is_sampled = lane->subject == SUBJECT_SAMPLES;
    lane_walk(walker, lane, (LaneVisitor){writer, piece_open, piece_close});
    text_add(writer->text, "\n],\"endValue\":");
    time_write(writer, MAX(writer->last_ts,
                           lane->utid == NONE ? NULL_INT
                                              : MIN(trace->thread.last_ts[lane->utid], export_window(export).end_ts)));
    text_add_char(writer->text, '}');
}

/* A recording with samples gives only those, so that each of its threads is one profile. */
static void lanes_write(Writer *writer, Subjects subjects) {
    Export *export = writer->export;
    export_take(export, subjects);
    LaneVec lanes = lanes_find(export, subjects);
    Walker *walker = walker_new(export->context.arena, export);
    walker->keeps_lines = true;
    writer->origin_ts = MIN(lanes_start_ts(export, lanes), export->trace->trace_bounds.start_ts[0]);
    const uint32_t *sources = export->trace->process.source_id;
    bool *is_sampled = ARENA_ARRAY(writer->text->arena, bool, export->trace->source.table.count);
    for (size_t i = 0; i < lanes.count; i++)
        is_sampled[sources[lanes.at[i].upid]] |= lanes.at[i].subject == SUBJECT_SAMPLES;
    for (size_t i = 0; i < lanes.count; i++) {
        const Lane *lane = &lanes.at[i];
        if (lane->subject == SUBJECT_SAMPLES || !is_sampled[sources[lane->upid]])
            lane_write(writer, walker, lane);
        else
            export->written.of[lane->subject] -= (int64_t)lane->rows.count;
    }
}

static void stacks_write(Writer *writer) {
    Export *export = writer->export;
    Text *text = writer->text;
    ProfileParams params = export->profile;
    params.keeps_lines = true;
    Profile profile = profile_new(&export->context, params);
    const StackTable *stacks = profile.stacks;
    export_take_weighed(export, profile.rows);
    profile_begin(writer, "sampled", export->name,
                  profile.unit == UNIT_BYTES ? "bytes"
                  : profile.unit == UNIT_DUR ? "nanoseconds"
                                             : "none");
    text_add(text, ",\"startValue\":0,\"endValue\":");
    sink_add_decimal(export->sink, (uint64_t)MAX(profile.total, 0), (uint64_t)profile.scale);
    text_add(text, ",\"samples\":[\n[]");
    IndexVec path = {0};
    for (uint32_t stack = 0; stack < stacks->table.count; stack++) {
        if (profile.self[stack] <= 0) continue;
        stack_path_of(text->arena, stacks, stack, &path);
        for (size_t i = path.count; i-- > 0;) {
            text_add(text, i + 1 == path.count ? ",\n[" : ",");
            text_add_uint(text, frame_of_stack(writer, stacks, path.at[i]));
        }
        text_add_char(text, ']');
        sink_pause(export->sink);
    }
    text_add(text, "\n],\"weights\":[");
    sink_add_decimal(export->sink, (uint64_t)MAX(profile.stackless, 0), (uint64_t)profile.scale);
    for (uint32_t stack = 0; stack < stacks->table.count; stack++)
        if (profile.self[stack] > 0)
            text_add_char(text, ','),
                sink_add_decimal(export->sink, (uint64_t)profile.self[stack], (uint64_t)profile.scale);
    text_add(text, "]}");
}

/* Misses, faults and bytes are better shown by their weights than by when they came. */
static bool samples_are_times(const Export *export) {
    const char *asked = profile_sample_kind(export->profile);
    IndexVec rows = samples_chosen(&export->context, asked);
    SampleMeaning meaning = sample_meaning(sample_choice_new(&export->context, asked).kind);
    bool are_times = rows.count == 0 || (sample_is_timed(export->trace, rows.at[0]) &&
                                         (meaning.follows_cpu || meaning.measure != MEASURE_COUNTER));
    arena_release(export->context.arena, rows.at);
    return are_times;
}

void speedscope_write(Export *export) {
    Writer writer = {export, &export->sink->text, .last_ts = NULL_INT, .placed_frames.arena = export->context.arena};
    Text *text = writer.text;
    WeightKind weigh = export->profile.weigh;
    text_add(text,
             "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\"exporter\":\"weft\",\"name\":");
    text_add_json(text, bytes_of(export->name));
    text_add(text, ",\"profiles\":[");
    const Subjects tracks = LANES_OF_TRACKS & ~SUBJECT_BIT(MARKERS);
    if (weigh == WEIGH_SAMPLES && samples_are_times(export))
        lanes_write(&writer,
                    SUBJECT_BIT(SAMPLES) | (export->weigh_given || profile_sample_kind(export->profile) ? 0 : tracks));
    else if (weigh == WEIGH_SLICES || (weigh == WEIGH_WALL && !export->weigh_given))
        lanes_write(&writer, tracks);
    else
        stacks_write(&writer);
    text_add(text, "\n],\"shared\":{\"frames\":[");
    for (size_t i = 0; i < writer.frames.count; i++) {
        if (i > 0) text_add_char(text, ',');
        frame_write(&writer, &writer.frames.at[i]);
        sink_pause(export->sink);
    }
    text_addf(text, "\n]},\"origin\":\"%s\"}\n", export_stamp(export, true));
}
