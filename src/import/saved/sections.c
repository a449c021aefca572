#include "import/saved/sections.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

const char *sections_complaint(const Sections *sections, const char *fault) {
    return text_format(sections->arena, "%s: is damaged: %s; copy it again, or save it anew from its trace",
                       sections->blob->name, fault);
}

_Noreturn void sections_refuse(const Sections *sections, const char *format, ...) {
    char fault[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    guard_raise(STATUS_INPUT, sections_complaint(sections, fault));
}

static SavedTrailer trailer_read(Arena *arena, const Blob *blob) {
    Bytes file = blob->bytes;
    SavedHeader header = {.version = SAVED_VERSION};
    SavedTrailer trailer = {0};
    if (file.size >= sizeof header) memcpy(&header, file.at, sizeof header);
    if (file.size >= sizeof header + sizeof trailer)
        memcpy(&trailer, file.at + file.size - sizeof trailer, sizeof trailer);
    if (!bytes_start_with(file, bytes_of(SAVED_MAGIC)))
        guard_raise(STATUS_INPUT, text_format(arena, "%s: does not start as a .weft file does", blob->name));
    if (header.version == 0 || header.version > SAVED_VERSION)
        guard_raise(STATUS_INPUT,
                    text_format(arena,
                                "%s: is a .weft file of version %" PRIu32 ", and this Weft reads versions 1 to %d; %s",
                                blob->name, header.version, SAVED_VERSION,
                                header.version ? "use a newer Weft" : "it is damaged, so save it again"));
    if (memcmp(trailer.magic, SAVED_MAGIC, sizeof trailer.magic) != 0)
        guard_raise(STATUS_INPUT,
                    text_format(arena, "%s: is cut short, or has something after its end; copy the whole file again",
                                blob->name));
    return trailer;
}

Sections sections_open(Arena *arena, const Blob *blob) {
    SavedTrailer trailer = trailer_read(arena, blob);
    Sections sections = {arena, blob, .names.arena = arena, .has_checksums = trailer.checksum != 0};
    uint64_t start = trailer.directory_offset, end = blob->bytes.size - sizeof trailer;
    if (start > end || start % SAVED_ALIGNMENT || (end - start) % sizeof(SavedSection) ||
        (end - start) / sizeof(SavedSection) != trailer.section_count ||
        (sections.has_checksums && checksum_of((Bytes){blob->bytes.at + start, end - start}) != trailer.checksum))
        sections_refuse(&sections, "its directory is not as it was written");
    sections.all = (const SavedSection *)(const void *)(blob->bytes.at + start);
    uint64_t free_from = sizeof(SavedHeader);
    for (size_t i = 0; i < trailer.section_count; i++) {
        const SavedSection *section = &sections.all[i];
        Bytes name = {(const uint8_t *)section->name, strnlen(section->name, sizeof section->name)};
        if (section->offset < free_from || section->offset > start || section->size_bytes > start - section->offset ||
            section->offset % SAVED_ALIGNMENT || intern_add(&sections.names, name) != i)
            sections_refuse(&sections, "entry %zu of its directory is out of place", i);
        free_from = section->offset + section->size_bytes;
    }
    return sections;
}

const SavedSection *section_find(const Sections *sections, const char *name, const char *part) {
    char whole[sizeof sections->all->name + 1];
    snprintf(whole, sizeof whole, "%s%s%s", name, *part ? "." : "", part);
    uint32_t index = intern_find(&sections->names, bytes_of(whole));
    return index == NONE ? NULL : &sections->all[index];
}

Bytes section_bytes(const Sections *sections, const SavedSection *section) {
    return (Bytes){sections->blob->bytes.at + (section ? section->offset : 0), section ? section->size_bytes : 0};
}

bool section_is_intact(const Sections *sections, const SavedSection *section) {
    return !section || !sections->has_checksums || checksum_of(section_bytes(sections, section)) == section->checksum;
}

const void *section_take(const Sections *sections, const char *name, const char *part, size_t item_size,
                         size_t *count) {
    const SavedSection *section = section_find(sections, name, part);
    Bytes bytes = section_bytes(sections, section);
    if (!section_is_intact(sections, section) || bytes.size % item_size)
        sections_refuse(sections, "%s is not as it was written", name);
    *count = bytes.size / item_size;
    return bytes.at;
}

Lists lists_of(const Sections *sections, const char *name, Bytes items, size_t item_size) {
    Lists lists = {items.at, .item_size = item_size};
    lists.ends = section_take(sections, name, "ends", sizeof *lists.ends, &lists.count);
    for (size_t i = 0; i < lists.count; i++)
        if (lists.ends[i] > items.size / item_size || (i > 0 && lists.ends[i] < lists.ends[i - 1]) || i == NONE - 2)
            sections_refuse(sections, "entry %zu of %s is out of place", i, name);
    return lists;
}

Lists lists_take(const Sections *sections, const char *name, size_t item_size) {
    size_t count;
    const void *items = section_take(sections, name, "items", item_size, &count);
    return lists_of(sections, name, (Bytes){items, count * item_size}, item_size);
}
