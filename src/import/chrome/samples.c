/* The samples in a Chrome trace: V8's profiles, and the members `samples` and `stackFrames`. */
#include "model/samples.h"
#include "import/chrome/reader.h"
#include "model/clock.h"
#include "model/threads.h"

/* `Profile` comes from the thread that is sampled, and each `ProfileChunk` from another. */
void profile_event_take(Reader *reader, const Owner *owner, Bytes name, Bytes id, Bytes args) {
    Pass *pass = reader->pass;
    bool is_whole = bytes_are(name, "CpuProfile");
    if (!is_whole && !bytes_are(name, "Profile") && !bytes_are(name, "ProfileChunk")) return;
    uint32_t *index =
        map_at(&reader->profile_indexes, owner->upid, is_whole ? ~reader->profiles.count : reader_id(reader, id));
    bool starts = bytes_are(name, "Profile");
    if (*index == NONE || (starts && map_get(&reader->profile_indexes, NONE, *index) != NONE)) {
        *index = (uint32_t)reader->profiles.count;
        *VEC_ADD(pass->arena, &reader->profiles) = v8_profile_new(pass, owner->utid);
    }
    V8Profile *profile = reader->profiles.at[*index];
    Bytes data = json_member(args, "data");
    if (!starts) {
        v8_profile_add(profile, json_member(data, "cpuProfile"), json_member(data, "timeDeltas"));
        return;
    }
    uint32_t started = *index; /* its id is free for the next */
    *map_at(&reader->profile_indexes, NONE, started) = true;
    int64_t before_ns = profile->ns; /* of the chunks that came first, which counted from 0 */
    v8_profile_add(profile, data, (Bytes){0});
    profile->utid = owner->utid;
    for (size_t i = 0; i < profile->times.count; i++)
        profile->times.at[i] = clock_shift(profile->times.at[i], profile->ns);
    if (profile->times.count > 0) profile->ns = clock_shift(profile->ns, before_ns);
}

static void frames_read(Reader *reader, CallTree *tree, Bytes frames) {
    enum { NAME, CATEGORY, PARENT, FIELD_COUNT };
    static const char *const names[] = {"name", "category", "parent"};
    JSON_EACH_MEMBER(id, frame, frames) {
        Bytes fields[FIELD_COUNT];
        json_pick(frame, names, fields, FIELD_COUNT);
        uint32_t node = call_tree_node(tree, reader_id(reader, id)),
                 parent = fields[PARENT].size ? call_tree_node(tree, reader_id(reader, fields[PARENT])) : NONE;
        tree->nodes.at[node].frame.function = reader_intern(reader, fields[NAME]);
        tree->nodes.at[node].frame.module = reader_intern(reader, fields[CATEGORY]);
        tree->nodes.at[node].parent = parent;
    }
}

static void sample_take(Reader *reader, CallTree *tree, Bytes text) {
    enum { TS, FRAME, WEIGHT, CPU, PID, TID, FIELD_COUNT };
    static const char *const names[] = {"ts", "sf", "weight", "cpu", "pid", "tid"};
    Pass *pass = reader->pass;
    Bytes fields[FIELD_COUNT];
    json_pick(text, names, fields, FIELD_COUNT);
    int64_t ns = json_to_scaled(fields[TS], 3);
    if (ns > TS_LIMIT) ns = reader_far_ns(reader, fields[TS]);
    int64_t ts = clock_shift(ns, reader->offset_ns), cpu = json_to_scaled(fields[CPU], 0);
    if (ns == NULL_INT) {
        pass_note(pass, HEALTH_BAD_EVENT, 1, NULL);
        return;
    }
    int64_t tid = json_to_scaled(fields[TID], 0);
    bool by_tid = fields[PID].size == 0 && tid > 0; /* the specification's samples name no process */
    uint32_t utid = by_tid ? kernel_thread(reader->kernel, tid, ts) : owner_of_text(reader, text)->utid;
    if (utid != NONE) thread_seen(reader->trace, utid, ts, ts);
    span_cover(&reader->seen, ts);
    reader->event_count++;
    if (!(pass->parts & PARTS_WITH_STACKS)) return;
    uint32_t stack = call_tree_stack(tree, call_tree_node(tree, reader_id(reader, fields[FRAME])));
    if (pass->parts & PART(SAMPLES))
        samples_add(reader->trace,
                    (Sample){ts, MAX(int_or(json_to_scaled(fields[WEIGHT], 0), 1), 0), utid, stack,
                             trace_intern(reader->trace, "cpu"), (uint16_t)MIN((uint64_t)cpu, NULL_U16)});
}

void samples_finish(Reader *reader) {
    for (size_t i = 0; i < reader->profiles.count; i++)
        v8_profile_finish(reader->profiles.at[i], reader->offset_ns, &reader->seen);
    for (size_t i = 0; i < reader->extras.count; i++) {
        DocumentMembers extras = reader->extras.at[i];
        CallTree tree = {reader->pass, {reader->pass->arena}};
        size_t event_count = extras.stack_frames.size > 0 ? reader->sample_events.count : 0;
        if (extras.samples.size > 0 || event_count > 0) frames_read(reader, &tree, extras.stack_frames);
        JSON_EACH_ELEMENT(sample, extras.samples) sample_take(reader, &tree, sample);
        for (size_t k = 0; k < event_count; k++) sample_take(reader, &tree, reader->sample_events.at[k]);
        reader->sample_events.count -= event_count;
        reader->event_count -= (int64_t)event_count; /* they were counted as events */
    }
}
