#include "support/lies.h"

#include "decode/files/weft_file.h"
#include "model/clock.h"
#include "support/check.h"

void saved_drop_checksums(uint8_t *file, size_t size) {
    if (size >= sizeof(SavedTrailer))
        memset(file + size - sizeof(SavedTrailer) + offsetof(SavedTrailer, checksum), 0, sizeof(uint64_t));
}

/* Of a column's cells; for any other section, any. */
static size_t width_of(const SavedSection *section, uint64_t *seed) {
    for (const TableDecl *table = table_decls; table < table_decls + TABLE_COUNT; table++) {
        size_t size = strlen(table->name);
        if (strncmp(section->name, table->name, size) != 0 || section->name[size] != '.') continue;
        uint32_t column = table_find_column(table, section->name + size + 1);
        if (column != NONE) return MAX(store_size(table->columns[column].store), 1);
    }
    return (size_t)1 << random_below(seed, 4);
}

void saved_tell_lie(uint8_t *file, size_t size, uint64_t *seed) {
    SavedTrailer trailer = {0};
    SavedSection section;
    if (size >= sizeof trailer) memcpy(&trailer, file + size - sizeof trailer, sizeof trailer);
    if (trailer.section_count == 0 || trailer.directory_offset > size ||
        trailer.section_count > (size - trailer.directory_offset) / sizeof section)
        return;
    uint8_t *entry = file + trailer.directory_offset + random_below(seed, trailer.section_count) * sizeof section;
    memcpy(&section, entry, sizeof section);
    section.name[sizeof section.name - 1] = '\0';
    size_t width = width_of(&section, seed), count = section.size_bytes / width;
    if (count == 0 || section.offset > size || section.size_bytes > size - section.offset) return;
    size_t choices[] = {0, count - 1, random_below(seed, count), random_below(seed, count)};
    uint8_t *cells = file + section.offset, *cell = cells + width * choices[random_below(seed, COUNT_OF(choices))];
    uint64_t old = load_uint(cell, width), other = load_uint(cells + width * random_below(seed, count), width),
             any = random_next(seed) >> random_below(seed, 64), null = width == 8 ? (uint64_t)NULL_INT : UINT64_MAX;
    const uint64_t values[] = {0,
                               1,
                               random_below(seed, 8),
                               old + 1,
                               old - 1,
                               old + 1000,
                               old - 1000,
                               other,
                               other,
                               any,
                               null,
                               null,
                               null - 1,
                               -any,
                               TS_LIMIT,
                               -(uint64_t)TS_LIMIT,
                               INT64_MAX};
    uint64_t value = values[random_below(seed, COUNT_OF(values))];
    memcpy(cell, &value, width);
    for (size_t i = 0; i < count && *seed % 8 == 0; i++) memcpy(cells + i * width, &value, width);
}
