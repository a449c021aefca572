/* Descriptors of tracks, threads and processes. All are taken before the first event. */
#include "base/lines.h"
#include "decode/trace_event.h"
#include "import/perfetto/reader.h"
#include "model/threads.h"

uint32_t process_describe(Reader *reader, Bytes descriptor) {
    enum { PID = 1, WORD, NAME = 6 };
    Trace *trace = reader->trace;
    ProtoField fields[NAME + 1];
    proto_pick(descriptor, fields, COUNT_OF(fields));
    uint32_t upid = process_unseen(trace, reader->pass->source, (int32_t)fields[PID].value);
    reader->name.size = 0;
    PROTO_EACH(field, descriptor) {
        if (field.number == WORD && reader->name.size > 0) text_add_char(&reader->name, ' ');
        if (field.number == WORD) text_add_bytes(&reader->name, field.bytes);
    }
    if (reader->name.size > 0) trace->process.cmdline[upid] = strings_add(&trace->strings, text_bytes(&reader->name));
    if (fields[NAME].bytes.size > 0) trace->process.name[upid] = strings_add(&trace->strings, fields[NAME].bytes);
    return upid;
}

uint32_t thread_describe(Reader *reader, Bytes descriptor) {
    enum { PID = 1, TID, NAME = 5 };
    Trace *trace = reader->trace;
    ProtoField fields[NAME + 1];
    proto_pick(descriptor, fields, COUNT_OF(fields));
    int64_t pid = (int32_t)fields[PID].value, tid = (int64_t)fields[TID].value;
    uint32_t utid = thread_unseen(trace, process_unseen(trace, reader->pass->source, pid), tid);
    if (fields[NAME].bytes.size > 0) trace->thread.name[utid] = strings_add(&trace->strings, fields[NAME].bytes);
    if (pid > 0 && tid > 0) kernel_task(reader->kernel, tid)->pid = pid;
    return utid;
}

enum { BY_UUID, BY_THREAD };

static uint32_t track_find(Reader *reader, uint32_t way, uint64_t key) {
    uint32_t *index = map_at(&reader->track_indexes, way, key);
    if (*index == NONE) {
        *index = (uint32_t)reader->tracks.count;
        *VEC_ADD(reader->pass->arena, &reader->tracks) = (Track){.upid = NONE, NONE, NONE, SPAN_UNSEEN, .scale = 1};
    }
    return *index;
}

void track_describe(Reader *reader, Bytes descriptor) {
    enum { UUID = 1, NAME, PROCESS, THREAD, PARENT, COUNTER = 8, STATIC_NAME = 10, ATRACE_NAME = 13, DESCRIPTION };
    enum { BUILT_IN = 1, SCALE = 4, ADDS_UP };
    ProtoField fields[DESCRIPTION + 1], counter[ADDS_UP + 1];
    proto_pick(descriptor, fields, COUNT_OF(fields));
    uint32_t index = track_find(reader, BY_UUID, fields[UUID].value);
    Track *track = &reader->tracks.at[index];
    track->uuid = fields[UUID].value;
    Bytes name = fields[fields[NAME].number ? NAME : fields[STATIC_NAME].number ? STATIC_NAME : ATRACE_NAME].bytes;
    if (name.size > 0) track->name = strings_add(&reader->trace->strings, name);
    if (bytes_skip(&fields[DESCRIPTION].bytes, DRAWN_LANE_MARK)) track->mark = fields[DESCRIPTION].bytes;
    if (fields[PARENT].value) track->parent_uuid = fields[PARENT].value;
    if (fields[PROCESS].number) track->upid = process_describe(reader, fields[PROCESS].bytes);
    if (fields[THREAD].number) {
        track->upid = thread_process(reader->trace, track->utid = thread_describe(reader, fields[THREAD].bytes));
        track->is_thread = true;
    }
    if (!fields[COUNTER].number) return;
    proto_pick(fields[COUNTER].bytes, counter, COUNT_OF(counter));
    track->is_counter = true;
    track->is_thread_clock = counter[BUILT_IN].value != 0;
    track->adds_up = counter[ADDS_UP].value != 0;
    track->scale = counter[SCALE].value ? (double)(int64_t)counter[SCALE].value : 1;
}

uint32_t track_of_uuid(Reader *reader, uint64_t uuid) {
    enum { MOST_ANCESTORS = 64 };
    uint32_t index = track_find(reader, BY_UUID, uuid);
    Track *track = &reader->tracks.at[index];
    if (track->is_owned) return index;
    const Track *owner = track;
    for (int i = 0; i < MOST_ANCESTORS && owner->upid == NONE && owner->parent_uuid; i++) {
        uint32_t parent = map_get(&reader->track_indexes, BY_UUID, owner->parent_uuid);
        if (parent != NONE) owner = &reader->tracks.at[parent];
    }
    track->utid = owner->utid;
    track->upid = owner->upid != NONE ? owner->upid : process_unseen(reader->trace, reader->pass->source, NULL_INT);
    track->is_owned = true;
    return index;
}

uint32_t track_of_thread(Reader *reader, uint32_t utid) {
    uint32_t index = track_find(reader, BY_THREAD, utid);
    Track *track = &reader->tracks.at[index];
    track->upid = thread_process(reader->trace, track->utid = utid);
    track->is_thread = true;
    return index;
}

uint32_t track_place(Reader *reader, Track *track, Str name) {
    SliceBuilder *slices = reader->pass->slices;
    if (track->lane && track->is_counter == (track->lane->table == TABLE_COUNTER))
        return track->row = drawn_lane_track(track->lane);
    return track->row = track->is_counter ? slices_new_counter_track(slices, track->upid, track->utid,
                                                                     track->name ? track->name : name)
                        : track->is_thread
                            ? trace_event_track(slices, track->utid)
                            : slices_new_track(slices, track->upid, track->utid, track->name ? track->name : name);
}

DrawnLanes *tracks_read_marks(Reader *reader) {
    DrawnLanes *lanes = drawn_lanes_new(reader->pass, reader->args_type);
    for (size_t i = 0; i < reader->tracks.count; i++) {
        Track *track = &reader->tracks.at[i];
        if (track->mark.size == 0) continue;
        track_of_uuid(reader, track->uuid);
        track->lane = drawn_lane_new(lanes, track->upid, track->utid, track->mark);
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
}
