/* Tracks, which are all described before the first event is taken. */
#include "base/sort.h"
#include "import/perfetto/reader.h"
#include "model/threads.h"

enum { BY_UUID, BY_THREAD, BY_PROCESS };

static uint32_t *track_find(Reader *reader, uint32_t way, uint64_t key) {
    uint32_t *index = map_at(&reader->track_indexes, way, key);
    if (UNLIKELY(*index == NONE)) {
        *index = (uint32_t)reader->tracks.count;
        Str name = way == BY_UUID && key == 0 ? trace_intern(reader->trace, "Default Track") : STR_NULL;
        *VEC_ADD(reader->pass->arena, &reader->tracks) =
            (Track){.name = name, NONE, NONE, NONE, SPAN_UNSEEN, .scale = 1};
    }
    return index;
}

uint32_t *track_index_at(Reader *reader, uint64_t uuid) { return track_find(reader, BY_UUID, uuid); }

void track_describe(Reader *reader, const Packet *packet) {
    enum {
        UUID = 1,
        NAME,
        PROCESS,
        THREAD,
        PARENT,
        COUNTER = 8,
        STATIC_NAME = 10,
        ATRACE_NAME = 13,
        DESCRIPTION,
        MERGING
    };
    enum { BUILT_IN = 1, SCALE = 4, ADDS_UP, NEVER_MERGED = 2 };
    ProtoField fields[MERGING + 1], counter[ADDS_UP + 1];
    proto_pick(packet->body, fields, COUNT_OF(fields));
    uint32_t index = *track_find(reader, BY_UUID, fields[UUID].value);
    Track *track = &reader->tracks.at[index];
    track->uuid = fields[UUID].value;
    Bytes name = fields[fields[NAME].number ? NAME : fields[STATIC_NAME].number ? STATIC_NAME : ATRACE_NAME].bytes;
    bool may_rename = !track->name || !track->uuid || fields[MERGING].value == NEVER_MERGED;
    if (name.size > 0 && may_rename) track->name = strings_add(&reader->trace->strings, name);
    if (bytes_skip(&fields[DESCRIPTION].bytes, EXPORTED_LANE_MARK)) track->mark = fields[DESCRIPTION].bytes;
    if (fields[PARENT].value) track->parent_uuid = fields[PARENT].value;
    if (fields[PROCESS].number || fields[THREAD].number)
        *VEC_ADD(reader->pass->arena, &reader->owners) =
            (Owner){packet->body, PACKET_TRACK, packet->sequence, .uuid = fields[UUID].value};
    if (!fields[COUNTER].number) return;
    proto_pick(fields[COUNTER].bytes, counter, COUNT_OF(counter));
    track->is_counter = true;
    track->is_thread_clock = counter[BUILT_IN].value != 0;
    track->adds_up = counter[ADDS_UP].value != 0;
    track->scale = counter[SCALE].value ? (double)(int64_t)counter[SCALE].value : 1;
}

void plain_names_take(Reader *reader, Bytes table) {
    enum { OBFUSCATED = 1, PLAIN };
    Strings *strings = &reader->trace->strings;
    PROTO_EACH(names, table) {
        PROTO_EACH(pair, names.number == NAME_OF_SLICE || names.number == NAME_OF_TRACK ? names.bytes : (Bytes){0}) {
            ProtoField fields[PLAIN + 1];
            proto_pick(pair.bytes, fields, COUNT_OF(fields));
            Str plain = strings_add(strings, fields[PLAIN].bytes);
            *map_at(&reader->plain_names, names.number, strings_add(strings, fields[OBFUSCATED].bytes)) = plain;
        }
    }
}

uint32_t track_of_uuid(Reader *reader, uint64_t uuid) {
    enum { MOST_ANCESTORS = 64 };
    uint32_t index = *track_find(reader, BY_UUID, uuid);
    Track *track = &reader->tracks.at[index];
    if (track->is_owned) return index;
    const Track *owner = track;
    for (int i = 0; i < MOST_ANCESTORS && owner->upid == NONE && owner->parent_uuid; i++) {
        uint32_t parent = map_get(&reader->track_indexes, BY_UUID, owner->parent_uuid);
        if (parent != NONE) owner = &reader->tracks.at[parent];
    }
    track->utid = owner->utid;
    track->upid = owner->upid != NONE ? owner->upid : process_untimed(reader->trace, reader->pass->source, NULL_INT);
    track->is_owned = true;
    return index;
}

uint32_t track_of_thread(Reader *reader, uint32_t utid) {
    uint32_t index = *track_find(reader, BY_THREAD, utid);
    Track *track = &reader->tracks.at[index];
    track->upid = thread_process(reader->trace, track->utid = utid);
    track->is_thread = true;
    return index;
}

uint32_t track_of_process(Reader *reader, uint32_t upid) {
    uint32_t index = *track_find(reader, BY_PROCESS, upid);
    reader->tracks.at[index].upid = upid;
    return index;
}

uint32_t track_place(Reader *reader, Track *track, Str name) {
    SliceBuilder *slices = reader->pass->slices;
    if (track->lane && track->is_counter == (track->lane->table == TABLE_COUNTER))
        return track->row = exported_lane_track(track->lane);
    name = plain_name(reader, NAME_OF_TRACK, track->name ? track->name : name);
    return track->row = track->is_counter  ? slices_new_counter_track(slices, track->upid, track->utid, name)
                        : track->is_thread ? trace_event_track(slices, track->utid)
                                           : slices_new_track(slices, track->upid, track->utid, name);
}

/* Each becomes a slice. The last of a track lasts until the trace ends. */
static void values_finish(Reader *reader) {
    Arena *arena = reader->pass->arena;
    TrackValue *values = reader->track_values.at;
    size_t count = reader->track_values.count;
    if (count == 0) return;
    sort_records(arena, values, count, sizeof *values);
    Map later = {arena};
    int64_t end_ts = span_join(reader->seen, reader->kernel->seen).end_ts;
    for (size_t i = count; i-- > 0;) {
        uint32_t *next = map_at(&later, 0, values[i].row);
        int64_t dur = (*next == NONE ? end_ts : values[*next].ts) - values[i].ts;
        *next = (uint32_t)i;
        if (values[i].label.name)
            slices_complete(reader->pass->slices, values[i].row, values[i].ts, dur, values[i].label);
    }
}

ExportedLanes *tracks_read_marks(Reader *reader) {
    ExportedLanes *lanes = exported_lanes_new(reader->pass, reader->args_type);
    for (size_t i = 0; i < reader->tracks.count; i++) {
        Track *track = &reader->tracks.at[i];
        if (track->mark.size == 0) continue;
        track_of_uuid(reader, track->uuid);
        track->lane = exported_lane_new(lanes, track->upid, track->utid, track->mark);
    }
    return lanes;
}

void tracks_finish(Reader *reader) {
    Trace *trace = reader->trace;
    for (size_t i = 0; i < reader->tracks.count; i++) {
        const Track *track = &reader->tracks.at[i];
        if (track->seen.start_ts > track->seen.end_ts) continue;
        reader->seen = span_join(reader->seen, track->seen);
        if (track->utid != NONE)
            thread_seen(trace, track->utid, track->seen.start_ts, track->seen.end_ts);
        else
            process_seen(trace, track->upid, track->seen.start_ts, track->seen.end_ts);
    }
    values_finish(reader);
}
