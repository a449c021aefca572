/* Version 7, whose parts are sections that a chain of options points to. */
#include "import/trace_dat/file.h"

enum { SECTION_HEADER_BYTES = 16, SECTION_IS_COMPRESSED = 1 };

typedef struct {
    uint16_t id;
    bool is_compressed;
    uint64_t offset, size; /* of its body */
} Section;

typedef struct {
    DatFile *dat;
    Text plain;
    uint64_t part_offsets[OPTION_TASK_NAMES + 1];
    uint64_t last_buffer_offset; /* of the sections that an option has described */
} Sections;

static bool section_at(DatFile *dat, uint64_t offset, Section *section) {
    Cursor in = dat_cursor_at(dat, offset);
    section->id = (uint16_t)dat_uint(dat, &in, 2);
    section->is_compressed = dat_uint(dat, &in, 2) & SECTION_IS_COMPRESSED;
    cursor_skip(&in, 4); /* its description */
    section->size = MIN(dat_uint(dat, &in, 8), (uint64_t)INT64_MAX);
    section->offset = offset + SECTION_HEADER_BYTES;
    return !in.failed;
}

/* The cursor has failed if the section is not whole. */
static Cursor section_body(Sections *sections, const Section *section) {
    DatFile *dat = sections->dat;
    Cursor in = dat_cursor_at(dat, section->offset), body = cursor_take(&in, section->size);
    if (body.failed || !section->is_compressed) return body;
    if (!dat_take_compressed(dat, &body, &sections->plain)) return (Cursor){.failed = true};
    Bytes plain = text_bytes(&sections->plain);
    return cursor_of((Bytes){(const uint8_t *)arena_copy(dat->arena, plain), plain.size});
}

static void buffer_option_take(Sections *sections, bool is_text, Cursor in) {
    DatFile *dat = sections->dat;
    uint64_t offset = dat_uint(dat, &in, 8);
    Section section;
    if (!section_at(dat, offset, &section)) {
        dat->damaged++;
        return;
    }
    sections->last_buffer_offset = MAX(sections->last_buffer_offset, offset);
    Buffer buffer = {cursor_utf8z(&in), .is_text = is_text, .is_compressed = section.is_compressed};
    Bytes clock = cursor_utf8z(&in);
    size_t count_before = dat->buffers.count;
    if (is_text) {
        dat_add_buffer(dat, buffer, section.offset, section.size);
        return;
    }
    buffer.page_size = (uint32_t)dat_uint(dat, &in, 4);
    for (uint64_t count = dat_uint(dat, &in, 4); count > 0 && !in.failed; count--) {
        buffer.cpu = (uint16_t)MIN(dat_uint(dat, &in, 4), (uint64_t)LIMIT_CORES);
        offset = dat_uint(dat, &in, 8);
        dat_add_buffer(dat, buffer, offset, dat_uint(dat, &in, 8));
    }
    dat->damaged += in.failed;
    if (count_before == 0 && dat->buffers.count > 0 && clock.size > 0) dat->clock = clock;
}

/* Returns the offset of the next section of options, 0 after the last, or UINT64_MAX if this one has no end. */
static uint64_t options_take(Sections *sections, Cursor in) {
    DatFile *dat = sections->dat;
    for (;;) {
        uint16_t id = (uint16_t)dat_uint(dat, &in, 2);
        Cursor body = cursor_of(tracing_bytes(&dat->data, &in, 4));
        if (in.failed) return UINT64_MAX;
        if (id == OPTION_END) return dat_uint(dat, &body, 8);
        if (id == OPTION_BUFFER || id == OPTION_TEXT_BUFFER)
            buffer_option_take(sections, id == OPTION_TEXT_BUFFER, body);
        else if (id >= OPTION_PAGE_FORMAT && id <= OPTION_TASK_NAMES)
            sections->part_offsets[id] = dat_uint(dat, &body, 8);
        else if (id == OPTION_CUT_BUFFER && dat->buffers.count > 0)
            dat->buffers.at[dat->buffers.count - 1].is_cut = true;
        else
            dat_take_option(dat, id, body);
    }
}

/* Each link is written after the one before. Returns whether the chain is whole. */
static bool chain_follow(Sections *sections, uint64_t offset) {
    Section section = {0};
    while (offset > 0) {
        if (offset < section.offset + section.size || !section_at(sections->dat, offset, &section) ||
            section.id != OPTION_END)
            return false;
        offset = options_take(sections, section_body(sections, &section));
    }
    return section.offset > 0;
}

/* Returns where the buffer that starts at `start` ends: after its chunks, or where time goes back. */
static uint64_t buffer_end(DatFile *dat, const Section *section, uint64_t start, uint64_t end) {
    Cursor in = dat_cursor_at(dat, start);
    if (section->is_compressed) {
        in = cursor_take(&in, end - start);
        for (uint64_t count = dat_uint(dat, &in, 4); count > 0 && !in.failed; count--)
            cursor_skip(&in, dat_uint(dat, &in, 4) + 4);
        return end - in.left;
    }
    for (uint64_t last_ts = 0; start < end; start += dat->data.page_size) {
        in = dat_cursor_at(dat, start);
        uint64_t ts = dat_uint(dat, &in, 8);
        if (ts < last_ts && !in.failed) break;
        last_ts = ts;
    }
    return MIN(start, end);
}

/* The option that says where each core's buffer lies is written after them all. Without it they can still be told
 * apart, since each starts a page, and they are in the order of the cores that had events. */
static void buffers_recover(DatFile *dat, const Section *section, IndexVec busy_cores) {
    uint64_t page_size = dat->data.page_size, file_size = dat->blob->bytes.size;
    uint64_t end = MIN(section->offset + section->size, file_size), start = section->offset;
    bool is_cut = section->offset + section->size > file_size;
    size_t count = busy_cores.count > 0 ? busy_cores.count : dat->core_count;
    for (size_t i = 0; page_size > 0 && i < LIMIT_CORES; i++) {
        start = (start + page_size - 1) / page_size * page_size;
        if (start >= end && (!is_cut || i >= count)) break;
        uint64_t next = start < end ? buffer_end(dat, section, start, end) : start;
        Buffer buffer = {.page_size = dat->data.page_size,
                         (uint16_t)(i < busy_cores.count ? busy_cores.at[i] : i),
                         .is_compressed = section->is_compressed,
                         is_cut && next >= end};
        dat_add_buffer(dat, buffer, start, MAX(next - start, 1u));
        start = next;
    }
}

/* For a file whose chain of options is broken: steps from each section to the next. A recorder that was killed has left
 * the size of its last one at 0. */
static void sections_recover(Sections *sections, uint64_t offset) {
    DatFile *dat = sections->dat;
    bool has_buffers = sections->last_buffer_offset > 0;
    dat_note_cut(dat, "it is cut short before the list of its buffers, so their cores are told by their order");
    for (Section section; section_at(dat, offset, &section); offset = section.offset + section.size) {
        bool is_new = offset > sections->last_buffer_offset;
        if (section.size == 0 && section.id == OPTION_BUFFER) section.size = dat->blob->bytes.size;
        if (section.id >= OPTION_PAGE_FORMAT && section.id <= OPTION_TASK_NAMES &&
            !sections->part_offsets[section.id]) {
            sections->part_offsets[section.id] = offset;
        } else if (section.id == OPTION_TEXT_BUFFER && is_new) {
            dat_add_buffer(dat, (Buffer){.is_text = true, section.is_compressed}, section.offset, section.size);
        } else if (section.id == OPTION_BUFFER && is_new) {
            buffers_recover(dat, &section, has_buffers ? (IndexVec){0} : dat_core_stats(dat).busy_cores);
            has_buffers = true;
        }
    }
}

void dat_read_version_7(DatFile *dat, Cursor in) {
    Sections sections = {dat, {dat->arena}};
    if (!chain_follow(&sections, dat_uint(dat, &in, 8)) || sections.last_buffer_offset == 0)
        sections_recover(&sections, dat->blob->bytes.size - in.left);
    for (OptionId part = OPTION_PAGE_FORMAT; part <= OPTION_TASK_NAMES; part++) {
        Section section;
        if (sections.part_offsets[part] == 0) continue;
        bool is_found = section_at(dat, sections.part_offsets[part], &section) && section.id == part;
        Cursor body = is_found ? section_body(&sections, &section) : (Cursor){.failed = true};
        dat_take_part(dat, part, &body);
        dat->damaged += body.failed;
    }
}
