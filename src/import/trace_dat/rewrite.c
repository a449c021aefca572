/* An event's fields are read from the file when they are asked for, so they must lie there plainly. A file that is
 * compressed, is big-endian or has messages of trace_printk() is therefore rewritten once: as a little-endian file of
 * version 7 with no compression, whose messages are text. */
#include "import/trace_dat/pages.h"
#include "import/trace_dat/printk.h"
#include "import/trace_dat/trace_dat.h"

enum { FLUSH_BYTES = 1 << 20 };

typedef struct {
    DatFile dat;
    const Progress *progress;
    Printk printk;
    Spool *spool;
    Text out, options, chunk, record;
    uint64_t packed_bytes; /* that have been unpacked */

    uint32_t page_size;
    Text entries; /* of the page that is being filled */
    uint64_t page_ticks, ticks;
    int64_t lost; /* before that page */
} Writer;

static uint64_t writer_offset(const Writer *writer) { return writer->spool->size_bytes + writer->out.size; }

static void writer_flush(Writer *writer) {
    spool_write(writer->spool, text_bytes(&writer->out));
    writer->out.size = 0;
}

static bool writer_is_full(const Writer *writer) {
    return writer_offset(writer) > limit_unpacked_bytes(writer->dat.blob->bytes.size);
}

static void string_add(Text *text, Bytes string) {
    text_add_bytes(text, string);
    text_add_char(text, '\0');
}

static void counted_add(Text *text, Bytes bytes, size_t count_size) {
    text_add_le(text, bytes.size, count_size);
    text_add_bytes(text, bytes);
}

static void option_begin(Writer *writer, OptionId id, size_t size) {
    text_add_le(&writer->options, id, 2);
    text_add_le(&writer->options, size, 4);
}

/* Returns its offset. */
static uint64_t section_begin(Writer *writer, OptionId id, uint64_t size) {
    uint64_t offset = writer_offset(writer);
    text_add_le(&writer->out, id, 8);
    text_add_le(&writer->out, size, 8);
    return offset;
}

/* A loss of 1 needs no number. */
static size_t page_room(const Writer *writer) {
    return writer->page_size - 8 - writer->dat.long_size * (writer->lost > 1 ? 2 : 1);
}

static void page_end(Writer *writer, bool is_last) {
    if (writer->entries.size == 0 && writer->lost == 0) return;
    Text *out = &writer->out;
    size_t end = out->size + writer->page_size;
    text_add_le(out, writer->page_ticks, 8);
    text_add_le(out,
                writer->entries.size | (writer->lost > 0 ? PAGE_FOLLOWS_LOSS : 0) |
                    (writer->lost > 1 ? PAGE_COUNTS_LOSS : 0),
                writer->dat.long_size);
    text_add_bytes(out, text_bytes(&writer->entries));
    if (writer->lost > 1) text_add_le(out, (uint64_t)MIN(writer->lost, UINT32_MAX), writer->dat.long_size);
    if (!is_last) {
        memset(text_reserve(out, end - out->size), 0, end - out->size);
        out->size = end;
    }
    writer->entries.size = 0;
    writer->lost = 0;
    if (out->size >= FLUSH_BYTES) writer_flush(writer);
}

/* The record's size is a multiple of 4, and it fits an empty page. */
static void entry_add(Writer *writer, uint64_t ticks, Bytes record) {
    Text *entries = &writer->entries;
    bool is_short = record.size > 0 && record.size <= 4 * ENTRY_MOST_WORDS;
    bool needs_stamp = entries->size > 0 && (ticks - writer->ticks) >> ENTRY_DELTA_BITS;
    if (entries->size + (needs_stamp ? 8 : 0) + (is_short ? 4 : 8) + record.size > page_room(writer) ||
        (needs_stamp && (ticks ^ writer->ticks) >> ENTRY_STAMP_BITS))
        page_end(writer, false);
    if (entries->size == 0) {
        writer->page_ticks = writer->ticks = ticks;
    } else if (needs_stamp) {
        text_add_le(entries, ticks << ENTRY_TYPE_BITS | ENTRY_TIME_STAMP, 8);
        writer->ticks = ticks;
    }
    text_add_le(entries, (ticks - writer->ticks) << ENTRY_TYPE_BITS | (is_short ? record.size / 4 : ENTRY_LONG), 4);
    if (!is_short) text_add_le(entries, record.size + 4, 4);
    text_add_bytes(entries, record);
    writer->ticks = ticks;
}

/* A message takes the place of all fields but the common ones. */
static uint32_t message_offset(const TracepointFormat *format) { return tracepoint_field(format, "ip").offset; }

/* The result holds until the next call. */
static Bytes record_convert(Writer *writer, Bytes record) {
    enum { MOST_HEADER_BYTES = 24 }; /* of a page and an entry */
    const EventFormat *event = dat_format(&writer->dat, record);
    bool is_printk = event && event->role == ROLE_PRINTK, swaps = writer->dat.data.is_big_endian && record.size > 0;
    if (!is_printk && !swaps) return record;
    Text *text = &writer->record;
    text->size = 0;
    text_add_bytes(text, record);
    if (!event) { /* so that its id stays one that has no format */
        memcpy(text->at, &(uint16_t){__builtin_bswap16(load_u16(record.at))}, 2);
        return text_bytes(text);
    }
    const TracepointFormat *format = &event->tracepoint->format;
    if (swaps) tracepoint_swap_bytes(format, (uint8_t *)text->at, text->size);
    if (!is_printk) return text_bytes(text);
    text->size = MIN(text->size, message_offset(format));
    printk_print(&writer->printk, format, record, text);
    text_add_le(text, 0, 4);
    return (Bytes){(const uint8_t *)text->at, MIN(text->size, writer->page_size - MOST_HEADER_BYTES) & ~(size_t)3};
}

static void pages_add(Writer *writer, const Buffer *buffer, Bytes bytes) {
    if (buffer->is_text) {
        text_add_bytes(&writer->out, bytes);
        writer_flush(writer);
        return;
    }
    PageWalk walk = page_walk(&writer->dat, buffer, bytes);
    while (!writer_is_full(writer) && page_walk_next(&walk)) {
        if (walk.lost > 0) {
            page_end(writer, false);
            writer->lost = walk.lost;
            walk.lost = 0;
        }
        entry_add(writer, walk.ticks, record_convert(writer, walk.record));
    }
    writer->dat.damaged += walk.damaged;
}

/* Chunks that together are larger than the file belong to several buffers at once. */
static void chunks_add(Writer *writer, Buffer *buffer) {
    DatFile *dat = &writer->dat;
    Cursor in = cursor_of(buffer->bytes);
    for (uint64_t count = dat_uint(dat, &in, 4); count > 0 && !in.failed && !writer_is_full(writer); count--) {
        size_t left = in.left;
        if (writer->packed_bytes > dat->blob->bytes.size) {
            dat->damaged++;
            return;
        }
        bool is_whole = dat_take_compressed(dat, &in, &writer->chunk);
        writer->packed_bytes += left - in.left;
        buffer->is_cut |= in.failed;
        if (is_whole || in.failed)
            pages_add(writer, buffer, text_bytes(&writer->chunk));
        else
            dat->damaged++;
        progress_report(writer->progress, "unpacking", writer->packed_bytes, dat->blob->bytes.size);
    }
    if (buffer->is_cut) dat_note_cut(dat, "it is cut short inside its buffers");
}

/* Each buffer gets a section and an option of its own. None is empty, since one that is would not be listed. */
static void buffer_add(Writer *writer, Buffer *buffer) {
    OptionId id = buffer->is_text ? OPTION_TEXT_BUFFER : OPTION_BUFFER;
    Bytes name = dat_name(buffer->instance);
    uint64_t section = section_begin(writer, id, 0), start = writer_offset(writer);
    writer->page_size = buffer->page_size;
    if (buffer->is_compressed)
        chunks_add(writer, buffer);
    else
        pages_add(writer, buffer, buffer->bytes);
    page_end(writer, true);
    if (writer_offset(writer) == start) text_add_char(&writer->out, buffer->is_text ? '\n' : '\0');
    uint64_t size = writer_offset(writer) - start;
    writer_flush(writer);
    spool_overwrite(writer->spool, start - sizeof size, (Bytes){(const uint8_t *)&size, sizeof size});

    Text *options = &writer->options;
    option_begin(writer, id, 8 + name.size + 2 + 28);
    text_add_le(options, section, 8);
    string_add(options, name);
    string_add(options, (Bytes){0}); /* the clock has an option of its own */
    text_add_le(options, buffer->page_size, 4);
    text_add_le(options, 1, 4);
    text_add_le(options, buffer->cpu, 4);
    text_add_le(options, start, 8);
    text_add_le(options, size, 8);
    if (buffer->is_cut) option_begin(writer, OPTION_CUT_BUFFER, 0);
}

/* Empties the body, for the next part. */
static void part_add(Writer *writer, OptionId id, Text *body) {
    option_begin(writer, id, 8);
    text_add_le(&writer->options, section_begin(writer, id, body->size), 8);
    text_add_bytes(&writer->out, text_bytes(body));
    body->size = 0;
}

/* Adds a system that has only this format. That of a message keeps its lines up to the first field of its own. */
static void format_add(Text *body, const EventFormat *event) {
    Bytes text = event->text->text;
    const char *message = "";
    if (event->role == ROLE_PRINTK) {
        const uint8_t *end = bytes_find(text, " ip;");
        while (end && end > text.at && end[-1] != '\n') end--;
        if (end) text = bytes_between(text.at, end);
        message = text_format(body->arena, "field:char buf[]; offset:%u; size:0;\n",
                              (unsigned)message_offset(&event->tracepoint->format));
    }
    string_add(body, dat_name(event->text->system));
    text_add_le(body, 1, 4);
    text_add_le(body, text.size + strlen(message), 8);
    text_add_bytes(body, text);
    text_add(body, message);
}

/* Only the formats that records have used are kept. */
static void parts_add(Writer *writer) {
    const DatFile *dat = &writer->dat;
    Text body = {dat->arena};
    string_add(&body, bytes_of("header_page"));
    counted_add(&body, dat->data.page_format, 8);
    string_add(&body, bytes_of("header_event"));
    counted_add(&body, (Bytes){0}, 8);
    part_add(writer, OPTION_PAGE_FORMAT, &body);
    size_t used = 0;
    VEC_EACH(const EventFormat, event, dat->formats) used += event->tracepoint != NULL;
    text_add_le(&body, used, 4);
    VEC_EACH(const EventFormat, event, dat->formats) {
        if (event->tracepoint) format_add(&body, event);
    }
    part_add(writer, OPTION_EVENT_FORMATS, &body);
    counted_add(&body, dat->kallsyms, 4);
    part_add(writer, OPTION_KALLSYMS, &body);
    counted_add(&body, dat->task_names, 8);
    part_add(writer, OPTION_TASK_NAMES, &body);
}

static void text_option_add(Writer *writer, uint16_t id, Bytes text) {
    option_begin(writer, id, text.size);
    text_add_bytes(&writer->options, text);
}

/* Returns the offset of their section. */
static uint64_t options_add(Writer *writer) {
    const DatFile *dat = &writer->dat;
    Text *options = &writer->options;
    VEC_EACH(const TextOption, option, dat->options) text_option_add(writer, option->id, option->text);
    text_option_add(writer, OPTION_CLOCK,
                    bytes_of(text_format(dat->arena, "[%s]", arena_copy(dat->arena, dat->clock))));
    text_option_add(writer, OPTION_FIRST_VERSION, dat->data.version);
    option_begin(writer, OPTION_CORE_COUNT, 4);
    text_add_le(options, dat->core_count, 4);
    option_begin(writer, OPTION_TICK_RATE, 8);
    text_add_le(options, dat->tick_factor, 4);
    text_add_le(options, dat->tick_shift, 4);
    option_begin(writer, OPTION_END, 8);
    text_add_le(options, 0, 8);
    uint64_t offset = section_begin(writer, OPTION_END, options->size);
    text_add_bytes(&writer->out, text_bytes(options));
    return offset;
}

static void file_write(Writer *writer) {
    Text *out = &writer->out;
    string_add(out, bytes_of(TRACING_MAGIC "7"));
    text_add_le(out, false, 1); /* is big-endian */
    text_add_le(out, writer->dat.long_size, 1);
    text_add_le(out, writer->dat.data.page_size, 4);
    string_add(out, bytes_of("none"));
    string_add(out, (Bytes){0});
    uint64_t link = writer_offset(writer);
    text_add_le(out, 0, 8);
    VEC_EACH(Buffer, buffer, writer->dat.buffers) {
        buffer_add(writer, buffer);
        if (!buffer->is_compressed && buffer->bytes.size > 0)
            blob_release_bytes(writer->dat.blob, buffer->bytes.at, buffer->bytes.at + buffer->bytes.size);
    }
    parts_add(writer);
    uint64_t options = options_add(writer);
    writer_flush(writer);
    spool_overwrite(writer->spool, link, (Bytes){(const uint8_t *)&options, sizeof options});
}

static bool has_printk(DatFile *dat, const Buffer *buffer) {
    size_t step = (size_t)buffer->page_size * (FLUSH_BYTES / buffer->page_size + 1);
    for (Bytes rest = buffer->bytes; rest.size > 0;) {
        Bytes pages = {rest.at, MIN(rest.size, step)};
        for (PageWalk walk = page_walk(dat, buffer, pages); page_walk_next(&walk);) {
            const EventFormat *event = dat_format(dat, walk.record);
            if (event && event->role == ROLE_PRINTK) return true;
        }
        blob_release_bytes(dat->blob, pages.at, pages.at + pages.size);
        rest = bytes_after(rest, pages.size);
    }
    return false;
}

static bool needs_rewriting(DatFile *dat) {
    VEC_EACH(const Buffer, buffer, dat->buffers) {
        if (buffer->is_compressed || (!buffer->is_text && (dat->data.is_big_endian || has_printk(dat, buffer))))
            return true;
    }
    return false;
}

void trace_dat_expand(Arena *arena, Blob *blob, const ReadOptions *options) {
    Arena *scratch = arena_new(arena);
    Writer writer = {
        .progress = &options->progress, .out = {scratch}, {scratch}, {scratch}, {scratch}, .entries = {scratch}};
    DatFile *dat = &writer.dat;
    if (!dat_open(dat, scratch, blob) && needs_rewriting(dat)) {
        printk_init(&writer.printk, dat);
        writer.spool = spool_open(scratch);
        file_write(&writer);
        if (!blob->damage)
            blob->damage = writer_is_full(&writer) ? "it unpacks to far more than any trace does"
                           : dat->cut              ? dat->cut
                           : dat->damaged          ? "some of its pages or sections are damaged"
                                                   : NULL;
        blob_release(blob, 0, blob->bytes.size);
        spool_map(writer.spool, arena, blob);
    }
    arena_free(scratch);
}
