/* Clocks, tracks and processes may be described after their use, so a first walk gathers those, and a second reads.
 * In that, all cores parse packets, and one at a time takes them in order. */
#include "import/perfetto/perfetto.h"

#include <inttypes.h>

#include "base/lines.h"
#include "base/pipeline.h"
#include "base/units.h"
#include "import/perfetto/reader.h"
#include "model/threads.h"

/* What the service says of itself and of the recording. Old versions of Chrome put events among their notes. */
static bool packet_is_remark(const Packet *packet) {
    enum {
        CHROME_NOTES = 5,
        CONFIG = 33,
        MARK = 36,
        TRIGGER = 46,
        CHROME_METADATA = 51,
        SERVICE = 69,
        SCHEMA = 72,
        UUID = 89,
        RANGE_OF_INTEREST = 90,
        PROVENANCE = 124
    };
    enum { METADATA = 2 };
    uint32_t kind = packet->kind;
    PROTO_EACH(field, kind == CHROME_NOTES ? packet->body : (Bytes){0}) {
        if (field.number != METADATA) return false;
    }
    return kind == 0 || kind == CHROME_NOTES || kind == CONFIG || kind == MARK || kind == TRIGGER ||
           kind == CHROME_METADATA || kind == SERVICE || kind == SCHEMA || kind == UUID || kind == RANGE_OF_INTEREST ||
           kind == PROVENANCE;
}

static bool packet_is_data(const Packet *packet) {
    return packet_is_read(packet->kind) && packet->kind != PACKET_CLOCKS && packet->kind != PACKET_SYSTEM_INFO &&
           packet->kind != PACKET_TRACE_STATS;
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

/* Most packets are a few numbers and then an event, and need not be parsed to see that. */
static inline bool packet_starts_as_event(Bytes packet) {
    enum { EVENT_TAG = PACKET_TRACK_EVENT << 3 | WIRE_BYTES, LONG_OR_NO_NUMBER = 0x87 };
    for (const uint8_t *at = packet.at, *end = at + packet.size; end - at >= 8;) {
        if (*at & LONG_OR_NO_NUMBER) return *at == EVENT_TAG;
        at += 1 + (unsigned)__builtin_ctzll((~load_u64(at) & 0x8080808080808000u) | 1ULL << 63) / 8;
        if (at[-1] >= 0x80) break;
    }
    return false;
}

/* Also cuts the file into units of whole packets. If `may_expand`, it gives up at one that is compressed. */
static bool survey(Reader *reader, bool may_expand) {
    reader->units.count = reader->snapshots.count = reader->owners.count = 0;
    enum { MOST_LISTED_KINDS = 12, UNIT_BYTES_TUNED = 128 << 10 };
    Pass *pass = reader->pass;
    PacketWalk walk = packet_walk(pass->blob);
    Map listed = {pass->arena};
    Text kinds = {pass->arena};
    Bytes last_stats = {0};
    int64_t unknown = 0, damaged = 0;
    uint32_t other_machine = 0;
    bool has_data = false;
    size_t unit_bytes = read_unit_bytes(pass->options, UNIT_BYTES_TUNED);
    const uint8_t *unit_start = walk.in.at, *unit_end = unit_start, *last_end = unit_start;
    for (Bytes whole; packet_walk_next(&walk, &whole);) {
        Packet packet;
        if (UNLIKELY(unit_end < walk.in.at || walk.damaged != damaged)) {
            *VEC_ADD(pass->arena, &reader->units) = bytes_between(unit_start, last_end);
            unit_start = walk.damaged != damaged ? walk.resumed : last_end;
            unit_end = unit_start + MIN(unit_bytes, (size_t)(walk.in.at - unit_start) + walk.in.left);
            damaged = walk.damaged;
        }
        last_end = walk.in.at;
        if (LIKELY(packet_starts_as_event(whole)) || !packet_parse(whole, &packet)) continue;
        if (may_expand && (packet.kind == PACKET_ZLIB || packet.kind == PACKET_ZSTD)) return false;
        if (packet.kind == PACKET_TRACE_STATS) last_stats = packet.body;
        if (packet_machine(&packet) != reader->machine) {
            if (!other_machine) other_machine = packet_machine(&packet);
            continue;
        }
        has_data |= packet_is_data(&packet);
        switch (packet.kind) {
        case PACKET_CLOCKS: *VEC_ADD(pass->arena, &reader->snapshots) = packet.body; break;
        case PACKET_TRACK: track_describe(reader, &packet); break;
        case PACKET_PROCESS:
        case PACKET_THREAD:
            *VEC_ADD(pass->arena, &reader->owners) = (Owner){packet.body, packet.kind, packet.sequence};
            break;
        case PACKET_PLAIN_NAMES: plain_names_take(reader, packet.body); break;
        case PACKET_SYMBOLS: module_symbols_take(reader, packet.body); break;
        case PACKET_SYSTEM_INFO: system_info_take(reader, packet.body); break;
        default:
            if (packet_is_read(packet.kind) || packet_is_remark(&packet)) break;
            unknown++;
            if (listed.count == MOST_LISTED_KINDS || map_get(&listed, 0, packet.kind) != NONE) break;
            *map_at(&listed, 0, packet.kind) = 0;
            text_addf(&kinds, "%s%" PRIu32, kinds.size ? ", " : "TracePacket's field ", packet.kind);
        }
    }
    if (!has_data && other_machine && !reader->machine) {
        reader->machine = other_machine;
        return survey(reader, may_expand);
    }
    *VEC_ADD(pass->arena, &reader->units) = bytes_between(unit_start, last_end);
    pass_note(pass, HEALTH_DAMAGED, walk.damaged, NULL);
    pass_note(pass, HEALTH_TRUNCATED, walk.is_cut, "its last packet is not whole");
    pass_note(pass, HEALTH_UNKNOWN_PACKET, unknown, text_string(&kinds));
    losses_note(reader, last_stats);
    return true;
}

static void packet_take(Reader *reader, const Packet *packet, int64_t ts) {
    switch (packet->kind) {
    case PACKET_FTRACE: ftrace_bundle_take(reader, packet->body); return;
    case PACKET_TRACK:
    case PACKET_THREAD: owner_enter(reader, packet, ts); return;
    case PACKET_STREAMED_SAMPLES: streamed_samples_take(reader, packet->body); return;
    case PACKET_SAMPLE:
    case PACKET_STACK_SAMPLE:
        if (ts == NULL_INT)
            pass_note(reader->pass, HEALTH_BAD_EVENT, 1, NULL);
        else
            (packet->kind == PACKET_SAMPLE ? perf_sample_take : stack_sample_take)(reader, packet->body, ts);
        return;
    default: system_packet_take(reader, packet, ts);
    }
}

typedef struct {
    Packet packet; /* `whole` points nowhere if it is damaged */
    Skim skim;
} Parsed;

typedef VEC(Parsed) ParsedVec;

static void unit_parse(const void *context, Worker *worker, size_t unit) {
    const Reader *reader = context;
    ParsedVec *all = worker->state;
    all->count = 0;
    for (Cursor in = cursor_of(reader->units.at[unit]); cursor_skip(&in, 1);) {
        Parsed *parsed = VEC_ADD(worker->arena, all);
        if (UNLIKELY(!packet_parse(cursor_bytes(&in, cursor_varuint(&in)), &parsed->packet)))
            parsed->packet.whole.at = NULL;
        else if (parsed->packet.kind == PACKET_TRACK_EVENT)
            track_event_skim(parsed->packet.body, &parsed->skim);
    }
}

static void unit_take(void *context, Worker *worker, size_t unit) {
    enum { UNITS_BETWEEN_RELEASES = 32 };
    Reader *reader = context;
    Pass *pass = reader->pass;
    const ParsedVec *all = worker->state;
    for (size_t i = 0; i < all->count; i++) {
        const Packet *packet = &all->at[i].packet;
        if (UNLIKELY(!packet->whole.at)) {
            pass_note(pass, HEALTH_DAMAGED, 1, NULL);
            continue;
        }
        if (UNLIKELY(packet_machine(packet) != reader->machine)) {
            pass_note(pass, HEALTH_SKIPPED_MACHINE, packet_is_data(packet), NULL);
            continue;
        }
        bool is_plain = reader->sequence && reader->sequence->id == packet->sequence && !reader->sequence->is_broken &&
                        !(packet->flags & (STATE_CLEARED | FOLLOWS_LOSS | HAS_STATE));
        if (UNLIKELY(!is_plain) && !sequence_enter(reader, packet)) continue;
        if (UNLIKELY(packet->kind == PACKET_CLOCKS)) clocks_take_own(reader, packet->body);
        int64_t ts = packet->flags &HAS_TIME ? reader->sequence->last_ts = clocks_packet_ts(reader, packet) : NULL_INT;
        if (LIKELY(packet->kind == PACKET_TRACK_EVENT))
            track_event_take(reader, packet, &all->at[i].skim, ts);
        else
            packet_take(reader, packet, ts);
    }
    if (unit % UNITS_BETWEEN_RELEASES || unit == 0) return;
    pass_advance(pass, reader->units.at[unit - UNITS_BETWEEN_RELEASES].at, reader->units.at[unit].at);
}

Status perfetto_read(Pass *pass, Error *error) {
    Trace *trace = pass->trace;
    Arena *arena = pass->arena;
    if (!packet_walk_next((PacketWalk[]){packet_walk(pass->blob)}, &(Bytes){0}))
        return error_set(error, STATUS_INPUT, "%s: has no whole packet of a Perfetto trace", pass->blob->name);
    pass->symbolizer.search.origin = TRACED_ELSEWHERE;
    Reader reader = {pass,
                     trace,
                     kernel_new(pass),
                     events_add_args_type(trace, pass->source, FIELD_TRACK_EVENT),
                     .link_indexes.arena = arena,
                     .sequence_indexes.arena = arena,
                     .track_indexes.arena = arena,
                     .owner_rows.arena = arena,
                     .current_owners.arena = arena,
                     .plain_names.arena = arena,
                     .symbol_indexes.arena = arena,
                     .frame_indexes.arena = arena,
                     .tracepoint_indexes.arena = arena,
                     .joined_categories.arena = arena,
                     .name.arena = arena,
                     .seen = SPAN_UNSEEN};
    payload_init(&reader.payload, arena);
    if (!survey(&reader, pass->parts & PART(BASE))) { /* to learn this beforehand would take one more walk */
        pass_note(pass, HEALTH_DAMAGED,
                  packets_expand(trace->arena, &trace->blobs.at[pass->source], &pass->options->progress),
                  "in compressed packets");
        trace->source.size[pass->source] = (int64_t)pass->blob->bytes.size;
        survey(&reader, false);
    }
    clocks_link(&reader);
    owners_resolve(&reader);
    ExportedLanes *drawn = tracks_read_marks(&reader);
    pass_release(pass);
    pipeline_run(
        arena, &(Pipeline){reader.units.count, pass->options->jobs, sizeof(ParsedVec), &reader, unit_parse, unit_take});
    pass_note(pass, HEALTH_UNKNOWN_EVENT, reader.unknown_events, NULL);
    legacy_profiles_finish(&reader);
    tracks_finish(&reader);
    owners_date_reuse(&reader);
    waiting_samples_add(&reader);
    system_finish(&reader);
    processes_name_by_threads(trace, pass->source);
    reader.seen = span_join(reader.seen, exported_lanes_finish(drawn));
    pass_set_totals(pass, span_join(reader.seen, reader.kernel->seen), reader.event_count);
    return STATUS_OK;
}
