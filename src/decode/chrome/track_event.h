/* The numbers in perfetto_trace.proto that both its reader and the decoder of its arguments need. */
#pragma once

#include "base/map.h"
#include "base/text.h"
#include "decode/encoding/protobuf.h"

enum { PACKET_SEQUENCE = 10, PACKET_TRACK_EVENT = 11 };
enum { EVENT_ANNOTATION = 4, EVENT_TASK = 5, EVENT_LOG = 21, EVENT_INLINE_LOCATION = 33, EVENT_LOCATION };

/* The fields of InternedData. */
typedef enum {
    INTERNED_CATEGORY = 1,
    INTERNED_NAME = 2,
    INTERNED_ANNOTATION_NAME = 3,
    INTERNED_LOCATION = 4,
    INTERNED_FUNCTION = 5,
    INTERNED_FRAME = 6,
    INTERNED_STACK = 7,
    INTERNED_BUILD_ID = 16,
    INTERNED_PATH = 17,
    INTERNED_MAPPING = 19,
    INTERNED_KERNEL_SYMBOL = 26,
    INTERNED_LOG_TEXT = 20,
    INTERNED_ANNOTATION_TEXT = 29,
    INTERNED_TASK = 48, /* these three are of a StackSample */
    INTERNED_EXECUTION,
    INTERNED_TIMEBASE,
} Interned;

/* A SourceLocation, as `function file:line`. */
void location_add_text(Text *text, Bytes location);

/* For definitions.h, which has only the kinds under 32. */
static inline uint64_t interned_key(uint32_t sequence, Interned kind, uint64_t id) {
    return (pair_key(sequence, 0) ^ id) * 32 + kind;
}
