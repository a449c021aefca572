/* A file is a run of buffers, each written by one core. This finds them, and finds them again after damage. */
#pragma once

#include "base/bytes.h"

enum { BUFFER_HEADER_BYTES = 72, BUFFER_MOST_BYTES = 16 << 20 };
enum {
    BUFFER_SIZE_AT = 0,
    BUFFER_COMPRESSION_AT = 0x2c,
    BUFFER_FILLED_AT = 0x30,
    BUFFER_FLAGS_AT = 0x34,
    BUFFER_TYPE_AT = 0x36
};
enum { BUFFER_WIDE_CPU = 0x20, BUFFER_COMPRESSED = 0x40 };

typedef enum {
    BUFFER_WHOLE,
    BUFFER_CUT,     /* by the end of the file */
    BUFFER_DAMAGED, /* a stretch that is no buffer, or one that is shorter than its records */
} BufferState;

typedef struct {
    const uint8_t *header;
    Bytes body;            /* the records; if compressed, all that follows the header */
    uint32_t filled_bytes; /* of the records, expanded */
    uint16_t cpu;
    bool compressed;
    BufferState state;
} Buffer;

typedef struct {
    Bytes file;
    uint32_t most_bytes; /* of a buffer, by the file's header */
    size_t offset;
} BufferWalk;

/* False at the end of the file, or of the zeros that it was padded with. */
bool buffer_next(BufferWalk *walk, Buffer *buffer);
