/* Events as importers hand them over, their types, and the `event` table. A payload stays undecoded in its source. */
#pragma once

#include "base/sort.h"
#include "model/trace.h"

enum { OPCODE_START = 1, OPCODE_STOP = 2 };

/* A payload reference packs a 40-bit offset and a 24-bit size; with a bit layout, it is the record's first bit. */
enum { PAYLOAD_MOST_BYTES = (1 << 24) - 1 };

typedef struct {
    int64_t ts;
    const uint8_t *payload; /* in the bytes of its type's source */
    uint32_t size;
    uint32_t type, utid, context;
    uint32_t stack; /* from stacks_add(), or NONE */
    uint16_t cpu;
    int16_t lead_bits; /* with a bit layout: from the start of the record to `payload` */
} Event;

static inline Bytes event_payload(const Event *event) { return (Bytes){event->payload, event->size}; }

static inline SortKeys events_sort_keys(const Event *events, size_t count) {
    return (SortKeys){count ? &events->ts : NULL, sizeof *events, (uint32_t)count};
}

/* What makes an event type; see `event_type`. Numbers that are not known are NONE. It has no padding, so that
 * equal types are equal bytes. */
typedef struct {
    int64_t keywords;
    uint32_t source;
    Str provider, provider_guid, name;
    uint32_t event_id, version, opcode, level;
    uint32_t layout;     /* from events_add_layout() */
    uint32_t bit_layout; /* of the whole record, from events_add_bit_layout() */
} EventTypeKey;

static inline EventTypeKey event_type_unknown(uint32_t source) {
    return (EventTypeKey){NULL_INT,       source,        .event_id = NONE, .version = NONE,
                          .opcode = NONE, .level = NONE, .layout = NONE,   .bit_layout = NONE};
}

/* Each of these returns the same id for the same content. */
uint32_t events_add_layout(Trace *trace, Layout layout);
uint32_t events_add_bit_layout(Trace *trace, BitLayout layout);
uint32_t events_add_type(Trace *trace, const EventTypeKey *key);
/* The ids are 16 bytes each, all zero or NULL for none. NONE if there is nothing. */
uint32_t events_add_context(Trace *trace, const uint8_t *activity_id, const uint8_t *related_id, Str labels);

/* A type that only says how a source's slices have their arguments: FIELD_JSON or FIELD_TRACK_EVENT. */
uint32_t events_add_args_type(Trace *trace, uint32_t source, FieldKind kind);

EventTypeKey events_type_key(const Trace *trace, uint32_t type);

/* Empty where the payload is not described. */
static inline Layout events_layout(const Trace *trace, uint32_t type) {
    uint32_t layout = trace->event_type.layout[type];
    return layout == NONE ? (Layout){0} : trace->layouts.at[layout];
}

static inline int64_t payload_ref_of(uint64_t offset, size_t size) { return size ? (int64_t)(offset << 24 | size) : 0; }

int64_t payload_ref(const Trace *trace, const Event *event);

/* With a bit layout, the whole packet that the record is in. Empty for a reference that leads out of the source. */
Bytes payload_at(const Trace *trace, uint32_t type, int64_t ref);

/* Appends rows to the `event` table. */
void events_record(Trace *trace, const Event *events, size_t count);

/* A row of it as it was handed over, but with no stack. */
Event events_recall(const Trace *trace, uint32_t row);
