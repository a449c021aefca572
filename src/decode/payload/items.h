/* How the decoders of both kinds of layout fill a Payload. */
#pragma once

#include "decode/payload/payload.h"

/* Leaves it with only the object that holds the rest. */
void payload_begin(Payload *payload);
/* Until this, a text value holds an offset in place of its pointer. */
void payload_end(Payload *payload);

static inline uint32_t payload_item_add(Payload *payload, const char *name, PayloadItem item) {
    item.name = name;
    item.span = 1;
    *VEC_ADD(payload->arena, &payload->items) = item;
    return (uint32_t)payload->items.count - 1;
}

/* Call it after the members or elements of an item. */
static inline void payload_item_close(Payload *payload, uint32_t index) {
    payload->items.at[index].span = (uint32_t)payload->items.count - index;
}

/* Returns the text that has been added to the payload's since `start`. */
Value payload_string_since(Payload *payload, size_t start);
Value payload_string(Payload *payload, void (*add)(Text *, Bytes), Bytes bytes);

/* Adds the fields that the type's Layout finds in the bytes. */
void payload_add_fields(Payload *payload, const Trace *trace, uint32_t type, Bytes bytes);

/* A copy that holds as long as the payload does. */
const char *payload_keep(Payload *payload, Bytes text);
/* Returns such a copy of a name that `add` must first decode. */
const char *payload_name(Payload *payload, void (*add)(Text *, Bytes), Bytes bytes);

/* from_json.c. The members of an object; any other value is the field `value`. */
void payload_add_json(Payload *payload, Bytes json);
/* One value. Past a depth that no real one reaches, it stays text. */
void payload_add_json_value(Payload *payload, const char *name, Bytes json, unsigned depth);

/* from_span.c */
void payload_add_span(Payload *payload, Bytes bytes, bool is_resource);

/* from_words.c */
void payload_add_words(Payload *payload, Bytes text);

/* from_track_event.c */
void payload_add_track_event(Payload *payload, const Trace *trace, uint32_t source, Bytes packet);
