/* How the decoders of both kinds of layout fill a Payload. */
#pragma once

#include "decode/payload.h"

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
