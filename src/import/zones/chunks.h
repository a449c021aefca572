/* The header of a zone file, its chunks, and stepping through the records of one. */
#pragma once

#include "base/cursor.h"
#include "base/units.h"
#include "base/vec.h"

#define ZONE_FILE_MAGIC "WEFTZONE"
enum { ZONE_FILE_VERSION = 1, ZONE_NAME_COUNT = 1 << 15 };

typedef enum {
    ZONE_BEGIN = 1,
    ZONE_END,
    ZONE_FRAME_BEGIN,
    ZONE_FRAME_END,
    ZONE_COUNTER,
    ZONE_TASK,
    ZONE_AFTER,
    ZONE_MARKER,
    ZONE_NAME,
} ZoneKind;

typedef struct {
    int64_t start_ns;
    uint64_t second_ns; /* that, rounded down to a second */
    uint32_t tid;       /* 0 for one that holds only names */
    uint32_t utid;
    uint64_t sequence; /* among its thread's */
    Bytes thread_name, records;
} ZoneChunk;

typedef struct {
    uint32_t version, pid;
    bool is_dump, is_cut;
    uint64_t now_ns, wall_ns, lost;
    Bytes program, system; /* the latter is empty for Linux */
    VEC(ZoneChunk) chunks; /* in order of their starts */
    int64_t damaged;       /* stretches that were stepped over */
} ZoneFile;

/* False if the header is not whole. A file of another version gets no chunks. */
bool zone_file_parse(Arena *arena, Bytes bytes, ZoneFile *file);

typedef struct {
    ZoneKind kind;
    uint32_t name;
    uint64_t after_ns; /* the whole second in which its chunk starts */
    uint64_t first, second;
    Bytes text;
} ZoneRecord;

/* False at the end; the cursor has then failed if something was wrong. */
static inline bool zone_record_take(Cursor *in, ZoneRecord *record) {
    if (in->left == 0) return false;
    uint64_t word = cursor_u64(in);
    *record = (ZoneRecord){word & 15, word >> 4 & (ZONE_NAME_COUNT - 1),
                           (word >> 49) * NS_PER_SECOND + (word >> 19 & ((1 << 30) - 1))};
    switch (record->kind) {
    case ZONE_BEGIN:
    case ZONE_END:
    case ZONE_FRAME_END: break;
    case ZONE_FRAME_BEGIN:
    case ZONE_COUNTER:
    case ZONE_TASK: record->first = cursor_u64(in); break;
    case ZONE_AFTER: record->first = cursor_u64(in), record->second = cursor_u64(in); break;
    case ZONE_MARKER:
    case ZONE_NAME:
        record->text = cursor_bytes(in, cursor_u64(in));
        cursor_skip(in, -record->text.size & 7);
        break;
    default: cursor_fail(in);
    }
    return !in->failed;
}
