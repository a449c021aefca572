/* Version 6, whose parts follow each other in a fixed order. */
#include "import/trace_dat/file.h"

enum { LABEL_BYTES = 10 };

static bool label_take(Cursor *in, const char *label) {
    return bytes_start_with(cursor_rest(in), bytes_of(label)) && cursor_skip(in, LABEL_BYTES);
}

/* Returns the bytes that the table took. The clock follows it, if an option says so. */
static size_t buffers_take(DatFile *dat, Cursor in, Bytes instance, bool has_clock) {
    size_t left = in.left;
    if (label_take(&in, "latency")) {
        dat_add_buffer(dat, (Buffer){instance, .is_text = true}, dat->blob->bytes.size - in.left, in.left);
        return LABEL_BYTES;
    }
    if (!label_take(&in, "flyrecord")) {
        if (in.left >= LABEL_BYTES)
            dat->damaged++;
        else
            dat_note_cut(dat, "it is cut short before an instance's buffers");
        return 0;
    }
    for (uint16_t cpu = 0; cpu < dat->core_count && !in.failed; cpu++) {
        uint64_t offset = dat_uint(dat, &in, 8), size = dat_uint(dat, &in, 8);
        dat_add_buffer(dat, (Buffer){instance, .page_size = dat->data.page_size, cpu}, offset, size);
    }
    if (in.failed) dat_note_cut(dat, "it is cut short before an instance's buffers");
    left -= in.left;
    if (has_clock && dat->clock.size == 0 && instance.size == 0) dat_take_clock(dat, tracing_bytes(&dat->data, &in, 8));
    return left;
}

void dat_read_version_6(DatFile *dat, Cursor in) {
    for (OptionId part = OPTION_PAGE_FORMAT; part <= OPTION_TASK_NAMES; part++) dat_take_part(dat, part, &in);
    dat_take_option(dat, OPTION_CORE_COUNT, cursor_take(&in, 4));
    VEC(Cursor) instances = {0};
    bool has_clock = false, has_options = label_take(&in, "options");
    for (uint16_t id; has_options && (id = (uint16_t)dat_uint(dat, &in, 2)) != OPTION_END;) {
        Cursor body = cursor_of(tracing_bytes(&dat->data, &in, 4));
        has_clock |= id == OPTION_CLOCK;
        if (id == OPTION_BUFFER) *VEC_ADD(dat->arena, &instances) = body;
        dat_take_option(dat, id, body);
    }
    uint64_t table_bytes = buffers_take(dat, in, (Bytes){0}, has_clock);
    for (size_t i = 0; i < instances.count && table_bytes < dat->blob->bytes.size; i++) {
        Cursor table = dat_cursor_at(dat, dat_uint(dat, &instances.at[i], 8));
        table_bytes += buffers_take(dat, table, cursor_utf8z(&instances.at[i]), has_clock);
    }
}
