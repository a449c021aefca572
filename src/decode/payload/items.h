/* How the decoders of both kinds of layout fill a Payload. */
#pragma once

#include "decode/payload/payload.h"

/* Leaves it with only the object that holds the rest. */
void payload_begin(Payload *payload);
/* Until this, a text value holds an offset in place of its pointer. */
void payload_end(Payload *payload);

uint32_t payload_item_add(Payload *payload, const char *name, PayloadItem item);
/* After the members or elements of an item. */
void payload_item_close(Payload *payload, uint32_t index);

Value payload_string(Payload *payload, void (*add)(Text *, Bytes), Bytes bytes);

/* Adds the fields that the type's Layout finds in the bytes. */
void payload_add_fields(Payload *payload, const Trace *trace, uint32_t type, Bytes bytes);

/* A copy that holds as long as the payload does. */
const char *payload_keep(Payload *payload, Bytes text);
/* The same, of a name that `add` must first decode. */
const char *payload_name(Payload *payload, void (*add)(Text *, Bytes), Bytes bytes);

/* payload_json.c. The members of an object; any other value is the field `value`. */
void payload_add_json(Payload *payload, Bytes json);
/* One value. Past a depth that no real one reaches, it stays text. */
void payload_add_json_value(Payload *payload, const char *name, Bytes json, unsigned depth);

/* payload_words.c */
void payload_add_words(Payload *payload, Bytes text);

/* payload_track_event.c */
void payload_add_track_event(Payload *payload, const Trace *trace, uint32_t source, Bytes packet);
