/* Chrome's older events, which have the phases of its JSON. */
#include "base/sort.h"
#include "decode/chrome/v8_profile.h"
#include "import/perfetto/reader.h"
#include "model/flows.h"
#include "model/threads.h"

/* An event may be on behalf of another thread, or with no tid, of another process. */
static uint32_t track_overridden(Reader *reader, uint32_t track, ProtoField pid, ProtoField tid) {
    bool has_tid = tid.number && (int32_t)tid.value >= 0;
    if (!pid.number && !has_tid) return track;
    uint32_t upid = pid.number ? owner_process(reader, (int32_t)pid.value) : reader->tracks.at[track].upid;
    if (reader->trace->process.pid[upid] == NULL_INT && reader->sequence->utid != NONE)
        upid = thread_process(reader->trace, reader->sequence->utid);
    if (has_tid) return track_of_thread(reader, owner_thread(reader, upid, (int32_t)tid.value));
    return track_of_process(reader, upid);
}

uint32_t legacy_parse(Reader *reader, Bytes legacy, uint32_t track, TraceEvent *old) {
    enum {
        OLD_NAME_ID = 1,
        PHASE,
        DUR_US,
        ID = 6,
        ID_SCOPE,
        BIND_ID,
        LOCAL_ID = 10,
        GLOBAL_ID,
        BINDS_TO_ENCLOSING,
        DIRECTION,
        SCOPE,
        PID = 18,
        TID
    };
    Trace *trace = reader->trace;
    ProtoField fields[TID + 1];
    proto_pick(legacy, fields, COUNT_OF(fields));
    int64_t dur_us = (int64_t)fields[DUR_US].value;
    old->phase = (char)fields[PHASE].value;
    old->scope = "tgpt"[fields[SCOPE].value & 3];
    old->dur =
        fields[DUR_US].number && dur_us >= 0 ? MIN(dur_us, (TS_LIMIT - old->ts) / NS_PER_US) * NS_PER_US : NULL_INT;
    old->id = id_combine(strings_add(&trace->strings, fields[ID_SCOPE].bytes),
                         fields[ID].value | fields[LOCAL_ID].value | fields[GLOBAL_ID].value);
    old->id_is_local = fields[LOCAL_ID].number != 0;
    old->bind_id = fields[BIND_ID].value;
    old->flow_roles =
        (fields[DIRECTION].value & 1 ? FLOW_ARRIVES : 0) | (fields[DIRECTION].value & 2 ? FLOW_LEAVES : 0);
    old->binds_to_enclosing = fields[BINDS_TO_ENCLOSING].value != 0;
    if (fields[OLD_NAME_ID].number) old->label.name = sequence_name(reader, fields[OLD_NAME_ID].value);
    return track_overridden(reader, track, fields[PID], fields[TID]);
}

/* The first of an event's annotations to have this field. */
static Bytes annotation_bytes(Bytes event, uint32_t number) {
    PROTO_EACH(annotation, event) {
        PROTO_EACH(field, annotation.number == EVENT_ANNOTATION ? annotation.bytes : (Bytes){0}) {
            if (field.number == number) return field.bytes;
        }
    }
    return (Bytes){0};
}

static void metadata_take(Reader *reader, Bytes event, const Track *track, const char *what) {
    enum { STRING = 6 };
    Trace *trace = reader->trace;
    Bytes name = annotation_bytes(event, STRING);
    if (name.size == 0 || !(reader->pass->parts & PART(BASE))) return;
    if (strcmp(what, "process_name") == 0) trace->process.name[track->upid] = strings_add(&trace->strings, name);
    if (strcmp(what, "thread_name") == 0 && track->utid != NONE)
        trace->thread.name[track->utid] = strings_add(&trace->strings, name);
}

/* Each argument that is a number is a counter of the process. */
static void readings_take(Reader *reader, const Packet *packet, uint32_t upid, const TraceEvent *old) {
    Trace *trace = reader->trace;
    SliceBuilder *slices = reader->pass->slices;
    payload_read(&reader->payload, trace, reader->args_type, packet->whole);
    const PayloadItem *all = reader->payload.items.at;
    for (const PayloadItem *item = all + 1; item < all + all->span; item += item->span) {
        Value value = item->value;
        if (value.kind != VALUE_INT && value.kind != VALUE_UINT && value.kind != VALUE_REAL) continue;
        reader->name.size = 0;
        text_addf(&reader->name, "%s %s", trace_text(trace, old->label.name), item->name);
        slices_count(slices,
                     slices_counter_track(slices, upid, strings_add(&trace->strings, text_bytes(&reader->name))),
                     old->ts,
                     value.kind == VALUE_REAL  ? value.real
                     : value.kind == VALUE_INT ? (double)value.integer
                                               : (double)(uint64_t)value.integer);
    }
}

bool legacy_take_other(Reader *reader, const Packet *packet, Track *track, const TraceEvent *old) {
    enum { JSON = 9 };
    if (old->phase == 'M') {
        metadata_take(reader, packet->body, track, trace_text(reader->trace, old->label.name));
        return true;
    }
    if (old->phase != 'C' && old->phase != 'P') return false;
    span_cover(&track->seen, old->ts);
    if (old->phase == 'C' && (reader->pass->parts & PART(SLICES))) readings_take(reader, packet, track->upid, old);
    if (old->phase == 'P')
        *VEC_ADD(reader->pass->arena, &reader->profile_pieces) =
            (ProfilePiece){old->ts, old->id, track->upid, track->utid, annotation_bytes(packet->body, JSON)};
    return true;
}

/* The thread that is sampled starts a profile, and another writes the rest of it. */
void legacy_profiles_finish(Reader *reader) {
    Pass *pass = reader->pass;
    Map indexes = {pass->arena};
    VEC(V8Profile *) profiles = {0};
    sort_records(pass->arena, reader->profile_pieces.at, reader->profile_pieces.count, sizeof(ProfilePiece));
    for (size_t i = 0; i < reader->profile_pieces.count; i++) {
        const ProfilePiece *piece = &reader->profile_pieces.at[i];
        bool starts = json_member(piece->data, "startTime").size > 0;
        Bytes nodes = json_member(piece->data, "cpuProfile");
        if (!starts && nodes.size == 0) continue;
        uint32_t *index = map_at(&indexes, piece->upid, piece->id);
        if (starts) {
            *index = (uint32_t)profiles.count;
            *VEC_ADD(pass->arena, &profiles) = v8_profile_new(pass, piece->utid);
        }
        if (*index == NONE)
            pass_note(pass, HEALTH_EVENTS_LOST, 1, "the start of a JavaScript profile is missing");
        else
            v8_profile_add(profiles.at[*index], starts ? piece->data : nodes, json_member(piece->data, "timeDeltas"));
    }
    for (size_t i = 0; i < profiles.count; i++) {
        int64_t ns = profiles.at[i]->ns;
        v8_profile_finish(profiles.at[i], clocks_global_ts(reader, CLOCK_ID_MONOTONIC, ns) - ns, &reader->seen);
    }
}
