/* What perf and trace-cmd both copy from tracefs, in the same layout: a header, and the formats of tracepoints. */
#pragma once

#include "base/cursor.h"
#include "base/vec.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"

typedef struct {
    Bytes system, text;
} FormatText;

typedef struct {
    Bytes version;
    bool is_big_endian;
    uint8_t long_size; /* of the recorder, which may not be the kernel's */
    uint32_t page_size;
    Bytes page_format; /* the text of `header_page` */
    VEC(FormatText) formats;
} TracingData;

/* Reads an unsigned integer of 1, 2, 4 or 8 bytes in the data's byte order. */
static inline uint64_t tracing_uint(const TracingData *data, Cursor *in, size_t size) {
    uint64_t value = cursor_uint(in, size);
    return UNLIKELY(data->is_big_endian) ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

/* Reads bytes that follow their own count, which takes `count_size` bytes. */
static inline Bytes tracing_bytes(const TracingData *data, Cursor *in, size_t count_size) {
    return cursor_bytes(in, tracing_uint(data, in, count_size));
}

/* Each of these takes one part. Unless the file has sections, the parts come in this order. */
void tracing_take_start(TracingData *data, Cursor *in);
void tracing_take_page_format(TracingData *data, Cursor *in);
void tracing_take_ftrace_formats(Arena *arena, TracingData *data, Cursor *in);
void tracing_take_event_formats(Arena *arena, TracingData *data, Cursor *in);
