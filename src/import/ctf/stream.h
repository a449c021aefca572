/* From one event of a stream to the next. This is the hottest code of the reader. */
#pragma once

#include "import/ctf/reader.h"

void stream_rewind(Stream *stream);

/* Moves to before the packet's first event. */
void stream_enter(Stream *stream, const Packet *packet);

/* Does all that stream_next() does, for what is rare: the end of a packet, a class not met before, damage. */
bool stream_next_slowly(Reader *reader, Stream *stream);

/* False, with nothing moved, where the next event takes stream_next_slowly(). Changes only the stream. */
static inline bool stream_next_quickly(Stream *stream) {
    BitWalk *walk = &stream->walk;
    const StreamKind *kind = stream->kind;
    uint64_t start = stream->event_at = walk->at, clock = stream->slots[SLOT_CLOCK];
    if (LIKELY(start < walk->end && header_read(&kind->header, walk))) {
        uint64_t id = stream->slots[SLOT_EVENT_CLASS];
        int64_t ts = kind_ts(kind, stream->slots[SLOT_CLOCK]);
        stream->class = id < kind->class_count ? atomic_load_explicit(&kind->classes[id], memory_order_acquire) : NULL;
        if (LIKELY(stream->class && ts >= stream->floor_ts && ts <= stream->ceiling_ts &&
                   program_run(&stream->class->program, walk) && walk->at > start)) {
            stream->ts = stream->floor_ts = ts;
            return true;
        }
    }
    walk->at = start;
    stream->slots[SLOT_CLOCK] = clock;
    return false;
}

/* False at the end of the file. */
static inline bool stream_next(Reader *reader, Stream *stream) {
    return stream_next_quickly(stream) || stream_next_slowly(reader, stream);
}

/* Of the event in hand; `lead_bits` is as in Event. */
static inline Bytes stream_payload(const Stream *stream, int16_t *lead_bits) {
    const Class *class = stream->class;
    const uint8_t *packet = stream->walk.packet;
    uint64_t at = class->payload_slot ? stream->slots[class->payload_slot] / 8 : stream->event_at / 8;
    Bytes payload = {packet + at, stream->walk.at / 8 - at};
    if (class->embedded) payload = stream_bytes(stream, class->embedded);
    int64_t lead = 8 * (payload.at - packet) - (int64_t)stream->event_at;
    if (!payload.at || lead > INT16_MAX)
        payload = (Bytes){packet + stream->event_at / 8}, lead = -(int64_t)(stream->event_at % 8);
    *lead_bits = (int16_t)lead;
    return (Bytes){payload.at, MIN(payload.size, PAYLOAD_MOST_BYTES)};
}
