/* The directory of a .weft file. */
#pragma once

#include "base/checksums.h"
#include "decode/files/weft_file.h"

typedef struct {
    Arena *arena;
    const Blob *blob;
    const SavedSection *all;
    Interner names; /* in the order of `all` */
    bool has_checksums;
} Sections;

/* Checks that every section lies in the file. */
Sections sections_open(Arena *arena, const Blob *blob);

/* NULL if there is none. `part` may be "". */
const SavedSection *section_find(const Sections *sections, const char *name, const char *part);

/* Empty for NULL. */
Bytes section_bytes(const Sections *sections, const SavedSection *section);

bool section_is_intact(const Sections *sections, const SavedSection *section);

/* A section that is checked and holds whole items. One that is missing has none. */
const void *section_take(const Sections *sections, const char *name, const char *part, size_t item_size, size_t *count);

typedef struct {
    const uint8_t *items;
    const uint64_t *ends;
    size_t count, item_size;
} Lists;

/* `items` is what NAME.items holds. */
Lists lists_of(const Sections *sections, const char *name, Bytes items, size_t item_size);
Lists lists_take(const Sections *sections, const char *name, size_t item_size);

static inline Bytes lists_at(const Lists *lists, size_t index) {
    uint64_t start = index ? lists->ends[index - 1] : 0;
    return (Bytes){lists->items + start * lists->item_size, (lists->ends[index] - start) * lists->item_size};
}

const char *sections_complaint(const Sections *sections, const char *fault);
_Noreturn void sections_refuse(const Sections *sections, const char *format, ...) PRINTF_LIKE(2);
