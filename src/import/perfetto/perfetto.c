/* Clocks, tracks and processes may be described after their use, so a first walk gathers those, and a second reads. */
#include "import/perfetto/perfetto.h"

#include <inttypes.h>

#include "base/units.h"
#include "import/perfetto/reader.h"
#include "model/threads.h"

/* What the service says of itself and of the recording. */
static bool packet_is_remark(uint32_t kind) {
    enum {
        CHROME_NOTES = 5,
        CONFIG = 33,
        MARK = 36,
        TRIGGER = 46,
        CHROME_METADATA = 51,
        SERVICE = 69,
        SCHEMA = 72,
        UUID = 89,
        PROVENANCE = 124
    };
    return kind == 0 || kind == CHROME_NOTES || kind == CONFIG || kind == MARK || kind == TRIGGER ||
           kind == CHROME_METADATA || kind == SERVICE || kind == SCHEMA || kind == UUID || kind == PROVENANCE;
}

static void losses_note(Reader *reader, Bytes stats) {
    enum { BUFFER = 1, OVERWRITTEN = 3, DISCARDED = 18 };
    PROTO_EACH(buffer, stats) {
        ProtoField fields[DISCARDED + 1];
        proto_pick(buffer.number == BUFFER ? buffer.bytes : (Bytes){0}, fields, COUNT_OF(fields));
        pass_note(reader->pass, HEALTH_BUFFERS_LOST, (int64_t)MIN(fields[DISCARDED].value, UINT32_MAX),
                  "the trace's buffer was full");
        pass_note(reader->pass, HEALTH_LOST_BEFORE_START, (int64_t)MIN(fields[OVERWRITTEN].value, UINT32_MAX),
                  "at least that many");
    }
}

static void survey(Reader *reader) {
    enum { MOST_LISTED_KINDS = 12 };
    Pass *pass = reader->pass;
    PacketWalk walk = packet_walk(pass->blob);
    Map listed = {pass->arena};
    Text kinds = {pass->arena};
    Bytes last_stats = {0};
    int64_t unknown = 0;
    for (Bytes whole; packet_walk_next(&walk, &whole);) {
        Packet packet;
        if (!packet_parse(whole, &packet)) continue;
        switch (packet.kind) {
        case PACKET_TRACK_EVENT: break;
        case PACKET_CLOCKS: *VEC_ADD(pass->arena, &reader->snapshots) = packet.body; break;
        case PACKET_TRACK: track_describe(reader, packet.body); break;
        case PACKET_PROCESS: process_describe(reader, packet.body); break;
        case PACKET_PROCESS_TREE: process_tree_take(reader, packet.body); break;
        case PACKET_SYSTEM_INFO: system_info_take(reader, packet.body); break;
        case PACKET_TRACE_STATS: last_stats = packet.body; break;
        default:
            if (packet_is_read(packet.kind) || packet_is_remark(packet.kind)) break;
            unknown++;
            if (listed.count == MOST_LISTED_KINDS || map_get(&listed, 0, packet.kind) != NONE) break;
            *map_at(&listed, 0, packet.kind) = 0;
            text_addf(&kinds, "%s%" PRIu32, kinds.size ? ", " : "TracePacket's field ", packet.kind);
        }
    }
    pass_note(pass, HEALTH_UNKNOWN_PACKET, unknown, text_string(&kinds));
    losses_note(reader, last_stats);
}

/* Old writers describe their thread on its own sequence, with the time that their steps start from. */
static void thread_enter(Reader *reader, Bytes descriptor) {
    enum { START_US = 6 };
    ProtoField fields[START_US + 1];
    proto_pick(descriptor, fields, COUNT_OF(fields));
    reader->sequence->utid = thread_describe(reader, descriptor);
    reader->sequence->track = NONE;
    reader->sequence->step_ns = (int64_t)fields[START_US].value * NS_PER_US;
}

static void packet_take(Reader *reader, const Packet *packet, int64_t ts) {
    switch (packet->kind) {
    case PACKET_FTRACE: ftrace_bundle_take(reader, packet->body); return;
    case PACKET_THREAD: thread_enter(reader, packet->body); return;
    case PACKET_STREAMED_SAMPLES: streamed_samples_take(reader, packet->body); return;
    default: break;
    }
    switch (ts == NULL_INT ? 0 : packet->kind) {
    case PACKET_SAMPLE: perf_sample_take(reader, packet->body, ts); break;
    case PACKET_PROCESS_STATS: process_stats_take(reader, packet->body, ts), reader->event_count++; break;
    case PACKET_SYSTEM_STATS: system_stats_take(reader, packet->body, ts), reader->event_count++; break;
    case PACKET_FRAME: frame_event_take(reader, packet->body, ts), reader->event_count++; break;
    default: break;
    }
}

static void packets_read(Reader *reader) {
    Pass *pass = reader->pass;
    PacketWalk walk = packet_walk(pass->blob);
    size_t reported_bytes = 0;
    for (Bytes whole; packet_walk_next(&walk, &whole);) {
        Packet packet;
        if (UNLIKELY(!packet_parse(whole, &packet))) {
            walk.damaged++;
            continue;
        }
        bool is_plain = reader->sequence && reader->sequence->id == packet.sequence && !reader->sequence->is_broken &&
                        !(packet.flags & (STATE_CLEARED | FOLLOWS_LOSS | HAS_STATE));
        if (UNLIKELY(!is_plain) && !sequence_enter(reader, &packet)) continue;
        if (UNLIKELY(packet.kind == PACKET_CLOCKS)) clocks_take_own(reader, packet.body);
        int64_t ts = packet.flags &HAS_TIME ? reader->sequence->last_ts = clocks_packet_ts(reader, &packet) : NULL_INT;
        if (LIKELY(packet.kind == PACKET_TRACK_EVENT))
            track_event_take(reader, &packet, ts);
        else
            packet_take(reader, &packet, ts);
        if (UNLIKELY(walk.released_bytes != reported_bytes))
            progress_report(&pass->options->progress, "reading", reported_bytes = walk.released_bytes,
                            pass->blob->bytes.size);
    }
    pass_note(pass, HEALTH_DAMAGED, walk.damaged, NULL);
    pass_note(pass, HEALTH_TRUNCATED, walk.is_cut, "its last packet is not whole");
    pass_note(pass, HEALTH_UNKNOWN_EVENT, reader->unknown_events, NULL);
}

Status perfetto_read(Pass *pass, Error *error) {
    Trace *trace = pass->trace;
    Arena *arena = pass->arena;
    if (!packet_walk_next((PacketWalk[]){packet_walk(pass->blob)}, &(Bytes){0}))
        return error_set(error, STATUS_INPUT, "%s: has no whole packet of a Perfetto trace", pass->blob->name);
    Reader reader = {pass,
                     trace,
                     kernel_new(pass),
                     binaries_new(pass, true),
                     events_add_args_type(trace, pass->source, FIELD_TRACK_EVENT),
                     .link_indexes.arena = arena,
                     .sequence_indexes.arena = arena,
                     .track_indexes.arena = arena,
                     .frame_indexes.arena = arena,
                     .name.arena = arena,
                     .seen = SPAN_UNSEEN};
    survey(&reader);
    clocks_link(&reader);
    packets_read(&reader);
    tracks_finish(&reader);
    kernel_finish(reader.kernel);
    processes_name_by_threads(trace, pass->source);
    pass_bound(pass, span_join(reader.seen, reader.kernel->seen));
    if (pass->parts & PART_BASE) trace->source.event_count[pass->source] = reader.event_count;
    return STATUS_OK;
}
