/* The layout of a .weft file, as its writer and its reader both know it. See docs/weft-file.md. */
#pragma once

#include <assert.h>

#include "model/trace.h"

#define SAVED_MAGIC "\x89WEFT\r\n\x1a"
enum { SAVED_VERSION = 2, SAVED_MAGIC_BYTES = 8, SAVED_ALIGNMENT = 8 };

typedef struct {
    char magic[SAVED_MAGIC_BYTES];
    uint32_t version, unused;
} SavedHeader;

/* An entry of the directory. The name is padded with zeros. */
typedef struct {
    char name[40];
    uint64_t offset, size_bytes, checksum;
} SavedSection;

typedef struct {
    uint64_t directory_offset, section_count, checksum;
    char magic[SAVED_MAGIC_BYTES];
} SavedTrailer;

/* A list of lists is two sections: NAME.items, and NAME.ends with how many items there are up to the end of each. */
#define SAVED_STRINGS "@strings"
#define SAVED_LAYOUTS "@layouts"
#define SAVED_BIT_LAYOUTS "@bit_layouts"
#define SAVED_PACKETS "@packets"
#define SAVED_PAYLOADS "@payloads"
#define SAVED_PAYLOAD_SUMS "@payloads.sums"
#define SAVED_NOTES "@notes"

/* What `health` is made from. */
typedef struct {
    int64_t count;
    uint32_t source;
    Str detail;
    char kind[32];
} SavedNote;

static_assert(sizeof(Field) == 16 && FIELD_JFR_SKIPPED == 35 && LENGTH_VARUINT == 7, "layouts are stored as they are");
static_assert(sizeof(BitField) == 32 && BITS_RANGE == 12 && SCOPE_COUNT == 6, "layouts are stored as they are");

/* The others follow from these and from the scope. */
static inline bool table_is_saved(TableId id) { return table_decls[id].part & PARTS_READ; }
