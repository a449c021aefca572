/* From track events to slices, flows and readings. */
#include "base/units.h"
#include "import/perfetto/reader.h"
#include "model/edges.h"
#include "model/flows.h"
#include "model/threads.h"

enum { TYPE_BEGIN = 1, TYPE_END, TYPE_INSTANT, TYPE_COUNTER, TYPE_STATE };

/* The fields of TrackEvent. */
enum {
    STEP_US = 1,
    CATEGORY_ID = 3,
    LEGACY = 6,
    TYPE = 9,
    NAME_ID,
    TRACK,
    MORE_VALUES,
    TIME_US = 16,
    CATEGORY = 22,
    NAME,
    VALUE = 30,
    MORE_TRACKS,
    OLD_FLOW = 36,
    OLD_FLOW_END = 42,
    REAL_VALUE = 44,
    MORE_REAL_TRACKS,
    MORE_REAL_VALUES,
    FLOW,
    FLOW_END,
};

typedef struct {
    uint64_t type, uuid;
    int64_t ts;
    double value;
    SliceLabel label;
    Bytes legacy;
    bool has_uuid, has_args, has_more_values;
    uint8_t own_counters; /* 1 if it names the tracks of its whole values, and 2 if of its real ones */
} TrackEvent;

static void category_add(Reader *reader, Str *category, Str more) {
    enum { MOST_BYTES = 1024 };
    Strings *strings = &reader->trace->strings;
    uint32_t *joined = *category ? map_at(&reader->joined_categories, *category, more) : &more;
    if (*joined == NONE && strings_bytes(strings, *category).size < MOST_BYTES) {
        reader->name.size = 0;
        text_addf(&reader->name, "%s,%s", strings_text(strings, *category), strings_text(strings, more));
        *joined = strings_add(strings, text_bytes(&reader->name));
    }
    if (*joined != NONE) *category = *joined;
}

static inline uint8_t flow_roles_of(uint32_t field) {
    return FLOW_ARRIVES | (field == FLOW || field == OLD_FLOW ? FLOW_LEAVES : FLOW_ENDS);
}

void track_event_skim(Bytes event, Skim *skim) {
    *skim = (Skim){0};
    Cursor in = cursor_of(event);
    for (ProtoField field; proto_next(&in, &field);) {
        bool is_small = field.value - 1 < UINT32_MAX;
        switch (field.number) {
        case TYPE: skim->type = (uint8_t)MIN(field.value, UINT8_MAX); break;
        case EVENT_ANNOTATION:
        case EVENT_TASK:
        case EVENT_LOG:
        case EVENT_INLINE_LOCATION:
        case EVENT_LOCATION: skim->has_args = true; break;
        case TRACK:
            if (!(skim->uuid = field.value)) return;
            break;
        case NAME_ID:
            if (!is_small) return;
            skim->name = (uint32_t)field.value;
            break;
        case CATEGORY_ID:
            if (!is_small || skim->categories[1]) return;
            skim->categories[skim->categories[0] != 0] = (uint32_t)field.value;
            break;
        case FLOW:
        case FLOW_END:
            if (skim->flow_roles || field.wire != WIRE_FIXED64) return;
            skim->flow = field.value;
            skim->flow_roles = flow_roles_of(field.number);
            break;
        case STEP_US:
        case LEGACY:
        case TIME_US:
        case CATEGORY:
        case NAME:
        case VALUE:
        case MORE_TRACKS:
        case OLD_FLOW:
        case OLD_FLOW_END:
        case REAL_VALUE:
        case MORE_REAL_TRACKS:
        case MORE_REAL_VALUES: return;
        default: break;
        }
    }
    skim->is_all = !in.failed && skim->type >= TYPE_BEGIN && skim->type <= TYPE_INSTANT;
}

/* Flows go to the builder at once, and get their slice when there is one. */
static void event_parse(Reader *reader, Bytes body, TrackEvent *event) {
    Sequence *sequence = reader->sequence;
    bool wanted = reader->pass->parts & PART(SLICES);
    Cursor in = cursor_of(body);
    uint64_t id;
    for (ProtoField field; proto_next(&in, &field);) {
        switch (field.number) {
        case TYPE: event->type = field.value; break;
        case TRACK: event->uuid = field.value, event->has_uuid = true; break;
        case NAME_ID: event->label.name = sequence_name(reader, field.value); break;
        case NAME:
            event->label.name = plain_name(reader, NAME_OF_SLICE, strings_add(&reader->trace->strings, field.bytes));
            break;
        case CATEGORY:
            category_add(reader, &event->label.category, strings_add(&reader->trace->strings, field.bytes));
            break;
        case CATEGORY_ID:
            while (wanted && proto_next_repeated(&field, WIRE_VARINT, &id))
                category_add(reader, &event->label.category, sequence_text(sequence, INTERNED_CATEGORY, id));
            break;
        case EVENT_ANNOTATION:
        case EVENT_TASK:
        case EVENT_LOG:
        case EVENT_INLINE_LOCATION:
        case EVENT_LOCATION: event->has_args = true; break;
        case VALUE: event->value = (double)(int64_t)field.value; break;
        case REAL_VALUE: event->value = proto_real(field); break;
        case MORE_VALUES:
        case MORE_REAL_VALUES: event->has_more_values = true; break;
        case MORE_TRACKS: event->own_counters |= 1; break;
        case MORE_REAL_TRACKS: event->own_counters |= 2; break;
        case LEGACY: event->legacy = field.bytes; break;
        case STEP_US: event->ts = sequence_step_ts(reader, (int64_t)field.value); break;
        case TIME_US:
            event->ts = us_are_time((int64_t)field.value)
                            ? clocks_global_ts(reader, CLOCK_ID_MONOTONIC, (int64_t)field.value * NS_PER_US)
                            : NULL_INT;
            break;
        case FLOW:
        case FLOW_END:
        case OLD_FLOW:
        case OLD_FLOW_END:
            while (wanted && proto_next_repeated(&field, field.number >= FLOW ? WIRE_FIXED64 : WIRE_VARINT, &id))
                flows_add(reader->pass->slices, (FlowPoint){0, id, NONE, NONE, flow_roles_of(field.number)});
            break;
        default: break;
        }
    }
    if (UNLIKELY(in.failed)) pass_note(reader->pass, HEALTH_BAD_PAYLOAD, 1, NULL);
}

/* Each writer of a counter that is written in steps has a sum of its own, until it clears its state. */
static double step_add(Reader *reader, uint32_t track, double step) {
    uint32_t *index = map_at(&reader->sequence->sums, 0, track);
    if (*index == NONE) *index = (uint32_t)reader->sums.count;
    return *VEC_AT(reader->pass->arena, &reader->sums, *index) += step;
}

static void reading_take(Reader *reader, uint32_t index, int64_t ts, double value, Str name) {
    Track *track = &reader->tracks.at[index];
    if (!track->has_slices && !track->is_thread) track->is_counter = true;
    if (!track->is_counter) pass_note(reader->pass, HEALTH_WRONG_TRACK, 1, NULL);
    if (!track->is_counter || !(reader->pass->parts & PART(SLICES))) return;
    slices_count(reader->pass->slices, track->row == NONE ? track_place(reader, track, name) : track->row, ts,
                 (track->adds_up ? step_add(reader, index, value) : value) * track->scale);
}

/* A thread's own clock is read at nearly every event of Chrome's, and would take more memory than the slices. */
static void more_readings_take(Reader *reader, Bytes body, const TrackEvent *event) {
    for (int is_real = false; is_real <= true; is_real++) {
        ProtoRepeated uuids =
                          proto_repeated(event->own_counters >> is_real & 1 ? body : reader->sequence->event_defaults,
                                         is_real ? MORE_REAL_TRACKS : MORE_TRACKS, WIRE_VARINT),
                      values = proto_repeated(body, is_real ? MORE_REAL_VALUES : MORE_VALUES,
                                              is_real ? WIRE_FIXED64 : WIRE_VARINT);
        for (uint64_t uuid, bits; proto_repeated_next(&uuids, &uuid) && proto_repeated_next(&values, &bits);) {
            uint32_t track = track_of_uuid(reader, uuid);
            if (!reader->tracks.at[track].is_thread_clock)
                reading_take(reader, track, event->ts,
                             is_real ? load_f64((const uint8_t *)&bits) : (double)(int64_t)bits, STR_NULL);
        }
    }
}

static uint32_t writer_track(Reader *reader) {
    uint32_t utid = reader->sequence->utid;
    return utid != NONE ? track_of_thread(reader, utid) : track_of_uuid(reader, 0);
}

static inline uint32_t usual_track(Reader *reader) {
    Sequence *sequence = reader->sequence;
    if (UNLIKELY(sequence->track == NONE)) {
        sequence->track = sequence->track_uuid ? track_of_uuid(reader, sequence->track_uuid) : writer_track(reader);
        if (reader->tracks.at[sequence->track].is_thread) sequence->own_track = sequence->track;
    }
    return sequence->track;
}

/* A uuid of 0 is the trace's own track, but Chrome's older events use it to mean the thread that writes them. */
static uint32_t event_track(Reader *reader, const TrackEvent *event) {
    if (!event->has_uuid) return usual_track(reader);
    return event->uuid == 0 && event->type == 0 ? writer_track(reader) : track_of_uuid(reader, event->uuid);
}

/* Whether it can have a slice. */
static inline bool track_takes_slice(Reader *reader, Track *track) {
    if (UNLIKELY(track->is_counter)) pass_note(reader->pass, HEALTH_WRONG_TRACK, 1, NULL);
    return track->has_slices = !track->is_counter;
}

static inline uint32_t args_of(Reader *reader, const Packet *packet) {
    return slices_args(reader->pass->slices, NONE,
                       &(Event){.payload = packet->whole.at,
                                (uint32_t)MIN(packet->whole.size, PAYLOAD_MOST_BYTES),
                                reader->args_type});
}

/* These two return the slice that its flows belong to, or NONE. */
static inline uint32_t edge_take(SliceBuilder *slices, uint64_t type, uint32_t row, int64_t ts, SliceLabel label) {
    if (type == TYPE_BEGIN) return edges_begin(slices, row, ts, label);
    if (type != TYPE_END) return type == TYPE_INSTANT ? edges_instant(slices, row, ts, label) : NONE;
    uint32_t slice = slices_innermost(slices, row);
    edges_end(slices, row, ts, STR_NULL, label.arg_set);
    return slice;
}

static uint32_t slice_take(Reader *reader, const Packet *packet, TrackEvent *event, Track *track, TraceEvent *old) {
    SliceBuilder *slices = reader->pass->slices;
    uint32_t row = track->row != NONE ? track->row : track_place(reader, track, event->label.name);
    if (event->has_args) event->label.arg_set = args_of(reader, packet);
    if (old && old->phase) {
        old->upid = track->upid;
        old->track = row;
        old->label.arg_set = event->label.arg_set;
        return trace_event_take(slices, old);
    }
    if (event->type == TYPE_STATE) {
        *VEC_ADD(reader->pass->arena, &reader->track_values) = (TrackValue){event->ts, row, event->label};
        return NONE;
    }
    if (old && old->flow_roles) flows_add(slices, (FlowPoint){0, old->bind_id, NONE, NONE, old->flow_roles});
    return edge_take(slices, event->type, row, event->ts, event->label);
}

/* For an event on a lane of Weft's own export that is no track of ours. */
static void exported_take(ExportedLane *lane, const Packet *packet, const TrackEvent *event) {
    if (event->type == TYPE_BEGIN)
        exported_piece_begin(lane, event->ts, event->label.name, event->has_args ? packet->whole : (Bytes){0});
    if (event->type == TYPE_END) exported_piece_end(lane, event->ts);
}

static __attribute__((noinline)) void whole_event_take(Reader *reader, const Packet *packet, int64_t ts) {
    Pass *pass = reader->pass;
    SliceBuilder *slices = pass->slices;
    size_t first_flow = slices->flow_points.count;
    TrackEvent event = {.ts = ts, .label.arg_set = NONE};
    event_parse(reader, packet->body, &event);
    uint32_t index = event_track(reader, &event), slice = NONE;
    TraceEvent old = {.ts = event.ts, .label = event.label};
    if (UNLIKELY(event.legacy.size > 0) && event.ts != NULL_INT)
        index = legacy_parse(reader, event.legacy, index, &old);
    bool has_kind = old.phase || (event.type >= TYPE_BEGIN && event.type <= TYPE_STATE);
    if (UNLIKELY(event.ts == NULL_INT || (!has_kind && !event.has_more_values))) {
        pass_note(pass, event.ts == NULL_INT && reader->sequence->is_broken ? HEALTH_EVENTS_LOST : HEALTH_BAD_EVENT, 1,
                  NULL);
        slices->flow_points.count = first_flow;
        return;
    }
    event.label = old.label;
    Track *track = &reader->tracks.at[index];
    if (UNLIKELY(old.phase) && legacy_take_other(reader, packet, track, &old)) {
        has_kind = false;
    } else {
        track->seen = span_join(track->seen, (Span){event.ts, event.ts + MAX(old.dur, 0)});
    }
    if (track->lane && !exported_lane_is_track(track->lane))
        exported_take(track->lane, packet, &event);
    else if (event.type == TYPE_COUNTER)
        reading_take(reader, index, event.ts, event.value, event.label.name);
    else if (has_kind && track_takes_slice(reader, track) && (pass->parts & PART(SLICES)))
        slice = slice_take(reader, packet, &event, track, event.legacy.size > 0 ? &old : NULL);
    if (track->lane && slice != NONE && event.has_args && bytes_find(packet->body, EXPORTED_REPAIRED))
        reader->trace->slice.repaired[slice] = true;
    for (size_t i = first_flow; i < slices->flow_points.count; i++) {
        FlowPoint *point = &slices->flow_points.at[i];
        if (point->track == NONE) point->ts = event.ts, point->slice = slice;
    }
    if (event.has_more_values && UNLIKELY(event.own_counters || reader->sequence->has_counters))
        more_readings_take(reader, packet->body, &event);
}

void track_event_take(Reader *reader, const Packet *packet, const Skim *skim, int64_t ts) {
    const Sequence *sequence = reader->sequence;
    reader->event_count++;
    if (UNLIKELY(!skim->is_all || ts == NULL_INT || sequence->has_counters)) {
        whole_event_take(reader, packet, ts);
        return;
    }
    uint32_t index = skim->uuid ? track_of_uuid(reader, skim->uuid) : usual_track(reader);
    Track *track = &reader->tracks.at[index];
    if (UNLIKELY(track->lane) && (skim->has_args || track->lane->table != TABLE_SLICE)) {
        whole_event_take(reader, packet, ts);
        return;
    }
    span_cover(&track->seen, ts);
    SliceLabel label = {STR_NULL, skim->name ? sequence_name(reader, skim->name) : STR_NULL, NONE};
    if (!track_takes_slice(reader, track) || !(reader->pass->parts & PART(SLICES))) return;
    if (skim->categories[0]) label.category = sequence_text(sequence, INTERNED_CATEGORY, skim->categories[0]);
    if (skim->categories[1])
        category_add(reader, &label.category, sequence_text(sequence, INTERNED_CATEGORY, skim->categories[1]));
    if (skim->has_args) label.arg_set = args_of(reader, packet);
    uint32_t slice =
        edge_take(reader->pass->slices, skim->type,
                  LIKELY(track->row != NONE) ? track->row : track_place(reader, track, label.name), ts, label);
    if (skim->flow_roles) flows_add(reader->pass->slices, (FlowPoint){ts, skim->flow, slice, NONE, skim->flow_roles});
}
