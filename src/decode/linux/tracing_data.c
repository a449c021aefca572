#include "decode/linux/tracing_data.h"

void tracing_take_start(TracingData *data, Cursor *in) {
    if (!bytes_equal(cursor_bytes(in, strlen(TRACING_MAGIC)), bytes_of(TRACING_MAGIC))) cursor_fail(in);
    data->version = cursor_utf8z(in);
    data->is_big_endian = cursor_u8(in);
    data->long_size = cursor_u8(in);
    data->page_size = (uint32_t)tracing_uint(data, in, 4);
}

/* Each of `header_page` and `header_event` has its name before it. The second has not changed since Linux 2.6.31. */
void tracing_take_page_format(TracingData *data, Cursor *in) {
    cursor_utf8z(in);
    data->page_format = tracing_bytes(data, in, 8);
    cursor_utf8z(in);
    tracing_bytes(data, in, 8);
}

static void formats_take(Arena *arena, TracingData *data, Bytes system, Cursor *in) {
    for (uint64_t count = tracing_uint(data, in, 4); count > 0 && !in->failed; count--) {
        Bytes text = tracing_bytes(data, in, 8);
        if (text.size > 0) *VEC_ADD(arena, &data->formats) = (FormatText){system, text};
    }
}

void tracing_take_ftrace_formats(Arena *arena, TracingData *data, Cursor *in) {
    formats_take(arena, data, bytes_of("ftrace"), in);
}

void tracing_take_event_formats(Arena *arena, TracingData *data, Cursor *in) {
    for (uint64_t count = tracing_uint(data, in, 4); count > 0 && !in->failed; count--) {
        Bytes system = cursor_utf8z(in);
        formats_take(arena, data, system, in);
    }
}
