/* Finds the spans and the resources in a file, under whatever wraps them, and reads neither. */
#pragma once

#include "base/bytes.h"

/* A group is the spans that share a resource in OTLP, or a list of processes in Jaeger. Either may come first. */
typedef struct Envelope {
    void (*on_span)(struct Envelope *self, uint32_t group, Bytes span);
    /* `id` is what Jaeger's spans call it, and is empty for the resource of the whole group. May be NULL. */
    void (*on_resource)(struct Envelope *self, uint32_t group, Bytes id, Bytes resource);
    bool is_probe; /* it stops at the first span, even a cut one, and at the first sign of another format */

    uint32_t group_count;
    bool is_over;
    bool is_otlp; /* a member was met that only OTLP has */
    bool is_cut;
    int64_t damaged, other_signals, skipped_lines;
    const uint8_t *first_damage;
} Envelope;

void envelope_walk_json(Envelope *envelope, Bytes text);

/* What comes before each message of a protobuf file. */
typedef enum { FRAMING_NONE, FRAMING_LENGTH, FRAMING_GRPC, FRAMING_VARINT, FRAMING_COUNT } Framing;

void envelope_walk_protobuf(Envelope *envelope, Bytes bytes, Framing framing);

static inline void envelope_note_damage(Envelope *envelope, const uint8_t *at) {
    if (envelope->damaged++ == 0) envelope->first_damage = at;
}
