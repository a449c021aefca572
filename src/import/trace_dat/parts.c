/* What both versions have, in places of their own. */
#include "import/trace_dat/file.h"
#include "import/trace_dat/pages.h"

void dat_take_part(DatFile *dat, OptionId id, Cursor *in) {
    switch (id) {
    case OPTION_PAGE_FORMAT: tracing_take_page_format(&dat->data, in); break;
    case OPTION_FTRACE_FORMATS: tracing_take_ftrace_formats(dat->arena, &dat->data, in); break;
    case OPTION_EVENT_FORMATS: tracing_take_event_formats(dat->arena, &dat->data, in); break;
    case OPTION_KALLSYMS: dat->kallsyms = tracing_bytes(&dat->data, in, 4); break;
    case OPTION_PRINTK: dat->printk_formats = tracing_bytes(&dat->data, in, 4); break;
    case OPTION_TASK_NAMES: dat->task_names = tracing_bytes(&dat->data, in, 8); break;
    default: break;
    }
}

void dat_take_clock(DatFile *dat, Bytes list) {
    bytes_split(&list, '[');
    if (list.size > 0 && dat->clock.size == 0) dat->clock = bytes_split(&list, ']');
}

void dat_take_option(DatFile *dat, uint16_t id, Cursor body) {
    Bytes text = cursor_rest(&body);
    switch (id) {
    case OPTION_DATE:
    case OPTION_CORE_STATS:
    case OPTION_UNAME:
    case OPTION_PIDS:
    case OPTION_FIRST_VERSION:
    case OPTION_OFFSET: *VEC_ADD(dat->arena, &dat->options) = (TextOption){id, bytes_split(&text, '\0')}; break;
    case OPTION_CLOCK: dat_take_clock(dat, text); break;
    case OPTION_CORE_COUNT: /* gpuvis had its list of pids under this id, before trace-cmd took the id */
        if (body.left == 4)
            dat->core_count = (uint32_t)MIN(dat_uint(dat, &body, 4), (uint64_t)LIMIT_CORES);
        else
            *VEC_ADD(dat->arena, &dat->options) = (TextOption){OPTION_PIDS, text};
        break;
    case OPTION_TICK_RATE:
        dat->tick_factor = (uint32_t)dat_uint(dat, &body, 4);
        dat->tick_shift = (uint32_t)MIN(dat_uint(dat, &body, 4), 63u);
        break;
    default: break;
    }
}

/* Buffers that together are larger than the file overlap, and would have it read many times over. The size of a
 * compressed one is of no use: trace-cmd leaves the count of chunks out of it. */
void dat_add_buffer(DatFile *dat, Buffer buffer, uint64_t offset, uint64_t size) {
    if (size == 0) return;
    Cursor in = dat_cursor_at(dat, offset);
    buffer.is_cut |= size > in.left;
    buffer.bytes = cursor_bytes(&in, buffer.is_compressed ? in.left : MIN(size, in.left));
    uint64_t total = dat->buffer_bytes + (buffer.is_compressed ? 0 : buffer.bytes.size);
    if (buffer.cpu >= LIMIT_CORES || total > dat->blob->bytes.size ||
        (!buffer.is_text && !page_size_is_possible(buffer.page_size))) {
        dat->damaged++;
        return;
    }
    if (buffer.is_cut) dat_note_cut(dat, "it is cut short inside its buffers");
    dat->buffer_bytes = total;
    *VEC_ADD(dat->arena, &dat->buffers) = buffer;
}

bool dat_take_compressed(DatFile *dat, Cursor *in, Text *plain) {
    uint64_t size = dat_uint(dat, in, 4), plain_size = dat_uint(dat, in, 4);
    Bytes packed = {in->at, MIN(size, in->left)};
    cursor_skip(in, size);
    plain->size = 0;
    bool is_valid =
        (bytes_are(dat->compression, "zlib") ? inflater_add_zlib : inflater_add_zstd)(dat->inflater, packed, plain);
    return is_valid && !in->failed && plain->size == plain_size;
}
