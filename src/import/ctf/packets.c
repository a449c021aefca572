/* Hops over the packets of each file, finds them again after damage, and counts what the tracer lost between them. */
#include "model/scope.h"

#include "base/lines.h"
#include "base/sort.h"
#include "import/ctf/reader.h"
#include "os/search.h"

enum { RELEASE_BYTES = 4 << 20 };

/* What a packet's context says. */
typedef struct {
    int64_t start_ts, end_ts;
    uint64_t sequence, discarded;
    uint32_t stream; /* of the tracer, which may be rotated through several files */
    uint16_t cpu;
    bool follows_damage;
    const FlatLayout *flat;
} Tally;

typedef struct {
    Reader *reader;
    Source *source;
    Interner streams;
    VEC(Tally) tallies;
    uint64_t sequence, discarded, clock; /* of the last packet */
    bool damaged;                        /* since that */
    uint64_t next_slots[BIT_SLOT_COUNT];
} Survey;

bool packet_enter(const StreamKind *kind, BitWalk *walk) {
    walk->at = 0;
    return bit_walk(walk, flat_scope(&kind->flat, SCOPE_PACKET_HEADER)) &&
           bit_walk(walk, flat_scope(&kind->flat, SCOPE_PACKET_CONTEXT));
}

typedef enum { PACKET_WHOLE, PACKET_CUT, PACKET_CUT_IN_HEADER, PACKET_DAMAGED } PacketState;

static PacketState packet_read(const Source *source, Bytes rest, uint64_t *slots, Packet *packet, size_t *size) {
    BitWalk walk = {rest.at, 0, 8 * rest.size, slots};
    const FlatLayout *any = &source->kinds.at[0]->flat;
    if (!bit_walk(&walk, flat_scope(any, SCOPE_PACKET_HEADER))) return PACKET_CUT_IN_HEADER;
    if (any->role_bits[SLOT_MAGIC] == 32 && (uint32_t)slots[SLOT_MAGIC] != PACKET_MAGIC) return PACKET_DAMAGED;
    StreamKind *kind = any->role_bits[SLOT_STREAM_CLASS] ? NULL : source->kinds.at[0];
    for (size_t i = 0; i < source->kinds.count && !kind; i++)
        if (source->kinds.at[i]->id == slots[SLOT_STREAM_CLASS]) kind = source->kinds.at[i];
    if (!kind) return PACKET_DAMAGED;
    if (!packet_enter(kind, &walk)) return PACKET_CUT_IN_HEADER;
    const uint8_t *has = kind->flat.role_bits;
    uint64_t content_bits = has[SLOT_CONTENT_BITS]  ? slots[SLOT_CONTENT_BITS]
                            : has[SLOT_PACKET_BITS] ? slots[SLOT_PACKET_BITS]
                                                    : walk.end;
    uint64_t packet_bits = has[SLOT_PACKET_BITS] ? slots[SLOT_PACKET_BITS] : bit_align(content_bits, 7);
    if (content_bits < walk.at || content_bits > packet_bits || packet_bits == 0 || packet_bits % 8)
        return PACKET_DAMAGED;
    *packet = (Packet){rest.at, MIN(content_bits, walk.end), kind, content_bits > walk.end};
    *size = MIN(packet_bits / 8, rest.size);
    return packet_bits > walk.end ? PACKET_CUT : PACKET_WHOLE;
}

/* How far after the start the next magic number is, or the size if there is none. */
static size_t magic_find(const Source *source, Bytes rest) {
    const FlatLayout *any = &source->kinds.at[0]->flat;
    const BitField *first = flat_scope(any, SCOPE_PACKET_HEADER) + 1;
    if (any->role_bits[SLOT_MAGIC] != 32 || first->slot != SLOT_MAGIC) return rest.size;
    uint32_t magic = first->flags & BITS_BIG_ENDIAN ? __builtin_bswap32(PACKET_MAGIC) : PACKET_MAGIC;
    const uint8_t *found = os_memmem(rest.at + 1, rest.size - 1, &magic, sizeof magic);
    return found ? (size_t)(found - rest.at) : rest.size;
}

/* How far a counter of some width has gone on. One that seems to have gone back has not moved. */
static int64_t counter_step(uint64_t from, uint64_t to, unsigned bits) {
    uint64_t mask = bits ? UINT64_MAX >> (64 - bits) : 0, step = (to - from) & mask;
    return step > mask / 2 ? 0 : (int64_t)step;
}

/* Whether a counter is out of step with the packets on both sides, which are in step with each other. */
static bool counter_strays(uint64_t before, uint64_t value, uint64_t after, unsigned bits) {
    uint64_t mask = bits ? UINT64_MAX >> (64 - bits) : 0, both_steps = (after - before) & mask;
    return both_steps <= mask / 2 && ((value - before) & mask) > both_steps;
}

/* With no packet after it to go by: it ends before it starts, starts before the last one, or counts billions more of
 * something, at over one a nanosecond. */
static bool packet_is_impossible(const Survey *survey, const Stream *stream, const StreamKind *kind) {
    const uint8_t *bits = kind->flat.role_bits;
    const uint64_t *slots = stream->slots;
    if (bits[SLOT_PACKET_END] != 64) return false;
    if (slots[SLOT_PACKET_END] > 0 && slots[SLOT_CLOCK] > slots[SLOT_PACKET_END]) return true;
    if (stream->packets.count == 0) return false;
    int64_t most =
        MAX(kind_ts(kind, MAX(slots[SLOT_CLOCK], slots[SLOT_PACKET_END])) - kind_ts(kind, survey->clock), INT32_MAX);
    return slots[SLOT_CLOCK] < survey->clock ||
           counter_step(survey->sequence, slots[SLOT_SEQUENCE], bits[SLOT_SEQUENCE]) > most ||
           counter_step(survey->discarded, slots[SLOT_DISCARDED], bits[SLOT_DISCARDED]) > most;
}

/* Nothing in a packet checks its header, but its neighbours do. `after` is the rest of the file. LTTng can leave
 * the count of discarded events 0 in a packet that is exactly full. */
static bool packet_strays(Survey *survey, const Stream *stream, const Packet *packet, Bytes after) {
    const uint8_t *bits = packet->kind->flat.role_bits;
    const uint64_t *slots = stream->slots, *next_slots = survey->next_slots;
    Packet next;
    size_t size;
    if (after.size == 0 || packet_read(survey->source, after, survey->next_slots, &next, &size) > PACKET_CUT ||
        next.kind != packet->kind)
        return packet_is_impossible(survey, stream, packet->kind);
    return counter_strays(survey->clock, slots[SLOT_CLOCK], next_slots[SLOT_CLOCK],
                          bits[SLOT_PACKET_END] == 64 ? 64 : 0) ||
           counter_strays(survey->sequence, slots[SLOT_SEQUENCE], next_slots[SLOT_SEQUENCE], bits[SLOT_SEQUENCE]) ||
           (slots[SLOT_DISCARDED] > 0 &&
            counter_strays(survey->discarded, slots[SLOT_DISCARDED], next_slots[SLOT_DISCARDED], bits[SLOT_DISCARDED]));
}

static bool is_followed_at(Survey *survey, const Stream *stream, Bytes rest, size_t offset) {
    return offset < rest.size &&
           packet_read(survey->source, bytes_after(rest, offset), survey->next_slots, &(Packet){0}, &(size_t){0}) <=
               PACKET_CUT &&
           survey->next_slots[SLOT_SEQUENCE] == stream->slots[SLOT_SEQUENCE] + 1;
}

/* Less than `size` if the next packet by number lies in what this one calls its padding. */
static size_t packet_true_size(Survey *survey, const Stream *stream, const Packet *packet, Bytes rest, size_t size) {
    size_t last_byte = (packet->content_bits - 1) / 8;
    if (!packet->kind->flat.role_bits[SLOT_SEQUENCE] || is_followed_at(survey, stream, rest, size)) return size;
    size_t found = last_byte + magic_find(survey->source, (Bytes){rest.at + last_byte, size - last_byte});
    return is_followed_at(survey, stream, rest, found) ? found : size;
}

/* A tracer discards events while its buffers are full, which is after the last event of the packet that counts them. */
static void packet_append(Survey *survey, Stream *stream, Packet packet, const uint64_t *slots) {
    const uint8_t *bits = packet.kind->flat.role_bits;
    Packet *last = stream->packets.count ? &stream->packets.at[stream->packets.count - 1] : NULL;
    if (last)
        last->ends_in_loss |=
            survey->damaged || counter_step(survey->sequence, slots[SLOT_SEQUENCE], bits[SLOT_SEQUENCE]) > 1;
    if (last || !bits[SLOT_SEQUENCE] || slots[SLOT_SEQUENCE] == 0)
        packet.ends_in_loss =
            counter_step(last ? survey->discarded : 0, slots[SLOT_DISCARDED], bits[SLOT_DISCARDED]) > 0;
    survey->sequence = slots[SLOT_SEQUENCE];
    survey->discarded = slots[SLOT_DISCARDED];
    survey->clock = slots[SLOT_CLOCK];
    packet.start_ts = kind_ts(packet.kind, slots[SLOT_CLOCK]);
    packet.next_start_ts = TS_LIMIT;
    if (last) last->next_start_ts = packet.start_ts;
    *VEC_ADD(survey->reader->arena, &stream->packets) = packet;
}

static void packet_keep(Survey *survey, Stream *stream, Packet packet, const uint64_t *slots) {
    Reader *reader = survey->reader;
    packet_append(survey, stream, packet, slots);
    if (!(reader->pass->parts & PART(BASE))) return;
    IntVec *offsets = VEC_AT(reader->trace->arena, &reader->trace->packet_offsets, survey->source->id);
    *VEC_ADD(reader->trace->arena, offsets) = packet.at - survey->source->blob->bytes.at;
    const uint8_t *has = packet.kind->flat.role_bits;
    const uint64_t key[] = {packet.kind->id, has[SLOT_STREAM] ? slots[SLOT_STREAM]
                                             : has[SLOT_CPU]  ? slots[SLOT_CPU]
                                                              : reader->streams.count};
    int64_t start_ts = kind_ts(packet.kind, slots[SLOT_CLOCK]),
            end_ts = has[SLOT_PACKET_END] == 64 ? kind_ts(packet.kind, slots[SLOT_PACKET_END]) : 0;
    uint16_t cpu = (uint16_t)(has[SLOT_CPU] ? MIN(slots[SLOT_CPU], NULL_U16) : NULL_U16);
    *VEC_ADD(reader->arena, &survey->tallies) =
        (Tally){start_ts,
                MAX(start_ts, end_ts),
                slots[SLOT_SEQUENCE],
                slots[SLOT_DISCARDED],
                intern_add(&survey->streams, (Bytes){(const uint8_t *)key, sizeof key}),
                cpu,
                survey->damaged,
                &packet.kind->flat};
    int64_t *cpu_count = &reader->trace->source.cpu_count[survey->source->id];
    if (cpu != NULL_U16) *cpu_count = MAX(*cpu_count, cpu + 1);
}

/* Notes may lie beside the streams. */
static bool is_text(Bytes bytes) { return !memchr(bytes.at, 0, bytes.size) && !ctf_probe(bytes); }

static void file_survey(Survey *survey, const Blob *file) {
    Reader *reader = survey->reader;
    Source *source = survey->source;
    Stream *stream = ARENA_NEW(reader->arena, Stream);
    stream->file = file;
    stream->source = source;
    survey->damaged = false;
    survey->sequence = survey->discarded = survey->clock = 0;
    for (size_t offset = 0, released = 0, size = 0; offset < file->bytes.size; offset += size) {
        Bytes rest = {file->bytes.at + offset, file->bytes.size - offset};
        Packet packet;
        PacketState state = packet_read(source, rest, stream->slots, &packet, &size);
        size_t stated_size = state == PACKET_WHOLE ? size : rest.size;
        size = state == PACKET_WHOLE ? packet_true_size(survey, stream, &packet, rest, size) : magic_find(source, rest);
        if (size < stated_size) state = PACKET_DAMAGED; /* its size is wrong, as more follows */
        if (state == PACKET_WHOLE && packet_strays(survey, stream, &packet, (Bytes){rest.at + size, rest.size - size}))
            state = PACKET_DAMAGED;
        if (state <= PACKET_CUT) packet_keep(survey, stream, packet, stream->slots);
        survey->damaged = state == PACKET_DAMAGED;
        if (state > PACKET_CUT && size == file->bytes.size && is_text(file->bytes))
            pass_note_in(reader->pass, source->id, HEALTH_SKIPPED_FILE, 1, file->name);
        else if (state != PACKET_WHOLE)
            pass_note_in(
                reader->pass, source->id, state == PACKET_DAMAGED ? HEALTH_DAMAGED : HEALTH_TRUNCATED, 1,
                text_format(reader->arena, "the packet at byte %zu of %s", offset, text_file_name(file->name)));
        if (offset > released + RELEASE_BYTES) blob_release(file, 0, file->bytes.size), released = offset;
    }
    blob_release(file, 0, file->bytes.size);
    if (stream->packets.count > 0) *VEC_ADD(reader->arena, &reader->streams) = stream;
}

static void loss_note(const Survey *survey, const Tally *tally, Span span, int64_t events, int64_t packets) {
    if (events == 0 && packets == 0) return;
    LossTable *losses = &survey->reader->trace->loss;
    uint32_t row = health_add_loss(survey->reader->trace, survey->source->id, span.start_ts, span.end_ts);
    losses->cpu[row] = tally->cpu;
    losses->count[row] = events ? events : NULL_INT;
    losses->buffers[row] = packets;
    pass_note_in(survey->reader->pass, survey->source->id, HEALTH_EVENTS_LOST, events, NULL);
    if (!tally->follows_damage)
        pass_note_in(survey->reader->pass, survey->source->id, HEALTH_BUFFERS_LOST, packets, NULL);
}

/* Events that were discarded by a packet's end were so since the end of the one before. A stream that starts past its
 * first packet is a snapshot, whose earlier losses are no part of the trace. */
static void losses_count(Survey *survey) {
    sort_records(survey->reader->arena, survey->tallies.at, survey->tallies.count, sizeof(Tally));
    Tally *lasts = ARENA_ARRAY(survey->reader->arena, Tally, survey->streams.items.count);
    for (size_t i = 0; i < survey->tallies.count; i++) {
        Tally tally = survey->tallies.at[i], *last = &lasts[tally.stream];
        const uint8_t *bits = tally.flat->role_bits;
        int64_t events = counter_step(last->discarded, tally.discarded, bits[SLOT_DISCARDED]);
        if (!last->flat && bits[SLOT_SEQUENCE] && tally.sequence > 0) {
            pass_note_in(survey->reader->pass, survey->source->id, HEALTH_LOST_BEFORE_START, events, NULL);
        } else {
            int64_t packets =
                last->flat ? MAX(counter_step(last->sequence, tally.sequence, bits[SLOT_SEQUENCE]) - 1, 0) : 0;
            loss_note(survey, &tally,
                      (Span){last->flat ? last->end_ts : tally.start_ts, events ? tally.end_ts : tally.start_ts},
                      events, packets);
        }
        tally.discarded = last->discarded + (uint64_t)events;
        *last = tally;
    }
}

void packets_survey(Reader *reader, Source *source) {
    Survey survey = {reader, source, {reader->arena}};
    for (size_t i = 1; i < source->blob->member_count; i++) file_survey(&survey, &source->blob->members[i]);
    if (survey.tallies.count > 0) losses_count(&survey);
    arena_release(reader->arena, survey.tallies.at);
}
