/* A kernel's packets, decoded ahead of the merge on any core. Nearly every event of those means something, so each is
 * kept with its slots. As with a skim, the merge comes to the same result if it decodes them itself. */
#pragma once

#include "import/ctf/stream.h"

/* The class's own slots follow it. */
typedef struct {
    Class *class;
    int64_t ts;
    uint64_t clock;
    uint32_t event_at, end_at; /* in bits */
} DecodedEvent;

typedef VEC(uint64_t) DecodedWords;

/* The first event of a packet, one from its very end, and those between them that are of use. */
typedef struct {
    uint32_t stream, packet;
    size_t word_count;
} DecodedPacket;

/* Of a unit, or the part of a stream that is yet to be merged. */
typedef struct {
    VEC(DecodedPacket) packets;
    DecodedWords words;
    size_t next_packet, next_word;
    size_t end_word; /* of the packet that is being taken */
} Decoded;

/* Returns false if the packet is not one for this. */
bool decoded_add_packet(Decoded *unit, Arena *arena, const Reader *reader, uint32_t stream, uint32_t packet);

/* Hands a unit's packets to their streams. */
void decoded_hand_out(Arena *arena, Decoded *by_stream, const Decoded *unit);

/* Goes on in a decoded packet, if the stream's event in hand is the first of one. */
void decoded_enter(Decoded *decoded, const Stream *stream);

static inline size_t decoded_slot_count(const Class *class) { return class->flat.slot_count - SLOT_FIRST_FREE; }

/* Makes the next decoded event the one in hand. False if the packet has no more. */
static inline bool decoded_next(Decoded *decoded, Stream *stream) {
    enum { PREFETCH_WORDS = 64, PREFETCH_BITS = 8 * 256 };
    if (decoded->next_word == decoded->end_word) return false;
    const DecodedEvent *event = (const DecodedEvent *)(decoded->words.at + decoded->next_word);
    const uint64_t *slots = (const uint64_t *)(event + 1);
    size_t count = decoded_slot_count(stream->class = event->class);
    __builtin_prefetch(decoded->words.at + MIN(decoded->next_word + PREFETCH_WORDS, decoded->end_word));
    __builtin_prefetch(stream->walk.packet + MIN(event->end_at + PREFETCH_BITS, stream->walk.end) / 8); /* for names */
    stream->ts = stream->floor_ts = event->ts;
    stream->slots[SLOT_CLOCK] = event->clock;
    stream->event_at = event->event_at;
    stream->walk.at = event->end_at;
    for (size_t i = 0; i < count; i++) stream->slots[SLOT_FIRST_FREE + i] = slots[i];
    decoded->next_word = (size_t)(slots + count - decoded->words.at);
    return true;
}
