/* The id of a span or of a trace, however it was spelled. */
#pragma once

#include "base/text.h"

/* All zero for none. */
typedef struct {
    uint64_t high, low;
} SpanId;

/* From protobuf's big-endian bytes. */
SpanId span_id_of_bytes(Bytes bytes);

/* From a JSON value in hexadecimal or base64. Any other text gets an id that is its checksum. */
SpanId span_id_of_json(Bytes value);

/* In hexadecimal: 16 digits, or 32 if it is wide or needs them. */
void text_add_span_id(Text *text, SpanId id, bool is_wide);
