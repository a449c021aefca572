/* Writing the protobuf wire format. */
#pragma once

#include "base/text.h"
#include "decode/encoding/protobuf.h"

enum { MOST_VARINT_BYTES = 10 };

static inline size_t varint_store(char *at, uint64_t value) {
    size_t size = 0;
    for (; value >= 0x80; value >>= 7) at[size++] = (char)(value | 0x80);
    at[size] = (char)value;
    return size + 1;
}

static inline void proto_add_varint(Text *out, uint64_t value) {
    char *at = text_reserve(out, MOST_VARINT_BYTES);
    out->size += varint_store(at, value);
}

static inline void proto_uint(Text *out, unsigned field, uint64_t value) {
    proto_add_varint(out, field << 3 | WIRE_VARINT);
    proto_add_varint(out, value);
}

/* A `fixed64` or a `double`. */
static inline void proto_fixed64(Text *out, unsigned field, const void *value) {
    proto_add_varint(out, field << 3 | WIRE_FIXED64);
    text_add_bytes(out, (Bytes){value, 8});
}

static inline void proto_bytes(Text *out, unsigned field, Bytes bytes) {
    proto_add_varint(out, field << 3 | WIRE_BYTES);
    proto_add_varint(out, bytes.size);
    text_add_bytes(out, bytes);
}

/* Starts a message or a packed list. Nothing may be flushed until proto_end() is given what this returns. */
static inline size_t proto_begin(Text *out, unsigned field) {
    proto_add_varint(out, field << 3 | WIRE_BYTES);
    text_add_char(out, 0);
    return out->size;
}

static inline void proto_end(Text *out, size_t start) {
    char length[MOST_VARINT_BYTES];
    size_t size = out->size - start, more = varint_store(length, size) - 1;
    if (more > 0) {
        text_reserve(out, more);
        memmove(out->at + start + more, out->at + start, size);
        out->size += more;
    }
    for (size_t i = 0; i <= more; i++) out->at[start - 1 + i] = length[i];
}
