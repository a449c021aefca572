/* Where the records of perf.data lie, and stepping from one to the next. */
#pragma once

#include "base/blob.h"
#include "base/cursor.h"
#include "decode/files/perf_file.h"

/* The kernel's, and from 64 perf's own. */
enum {
    RECORD_MMAP = 1,
    RECORD_LOST,
    RECORD_COMM,
    RECORD_EXIT,
    RECORD_THROTTLE,
    RECORD_FORK = 7,
    RECORD_SAMPLE = 9,
    RECORD_MMAP2,
    RECORD_LOST_SAMPLES = 13,
    RECORD_SWITCH,
    RECORD_CORE_SWITCH,
    RECORD_ATTRIBUTES = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_ZSTD,
    RECORD_SIZED_ZSTD = 83,
    RECORD_TYPES = 128,
    RECORD_SIMPLEPERF = 32769, /* the first of its own, whose `misc` is the high half of their size */
    RECORD_SIMPLEPERF_TYPES = 16,
};

enum { RECORD_HEADER_BYTES = 8, PIPE_HEADER_BYTES = 16, DATA_SECTION_AT = 40, FEATURE_BITS_AT = 72 };

typedef struct {
    uint32_t type;
    uint16_t misc;
    Bytes body; /* with the data that follows the two kinds that have some */
} Record;

typedef struct {
    bool is_pipe;
    bool is_unfinished; /* perf never wrote the size of its data, or the file ends inside that */
    Bytes data;
    Bytes features; /* their table, and all after it */
} Sections;

/* False if the header is not whole. */
bool sections_find(Bytes file, Sections *sections);

/* Replaces a file with one that has its records uncompressed, and after them those of `parts`, which hold only records.
 */
void records_rewrite(Arena *arena, Blob *blob, Blob *parts, size_t part_count, const Progress *progress);

/* False unless a whole record is there. */
static inline bool record_take(Cursor *in, Record *record) {
    if (UNLIKELY(in->left < RECORD_HEADER_BYTES)) return false;
    const uint8_t *at = in->at;
    size_t size = load_u16(at + 6);
    *record = (Record){load_u32(at), load_u16(at + 4)};
    if (UNLIKELY(record->type - 1 >= RECORD_TYPES - 1)) {
        if (record->type - RECORD_SIMPLEPERF >= RECORD_SIMPLEPERF_TYPES) return false;
        size |= (size_t)record->misc << 16;
    }
    if (UNLIKELY(size < RECORD_HEADER_BYTES || size > in->left)) return false;
    if (UNLIKELY(record->type == RECORD_TRACING_DATA || record->type == RECORD_AUXTRACE)) {
        Cursor body = cursor_of((Bytes){at + RECORD_HEADER_BYTES, size - RECORD_HEADER_BYTES});
        uint64_t more = record->type == RECORD_AUXTRACE ? cursor_u64(&body) : cursor_u32(&body);
        if (more > in->left - size) return false;
        size += more;
    }
    record->body = (Bytes){at + RECORD_HEADER_BYTES, size - RECORD_HEADER_BYTES};
    in->at += size;
    in->left -= size;
    return true;
}

/* Of one of the kernel's, which is known to be whole. */
static inline Record record_at(const uint8_t *at) {
    return (Record){
        load_u32(at), load_u16(at + 4), {at + RECORD_HEADER_BYTES, (size_t)load_u16(at + 6) - RECORD_HEADER_BYTES}};
}

/* It gives back the memory of what it has passed. */
typedef struct {
    const Blob *blob;
    Cursor in;
    const uint8_t *released;
    int64_t damaged; /* stretches that were stepped over */
    bool is_cut;
} RecordWalk;

static inline RecordWalk record_walk(const Blob *blob, Bytes data) {
    return (RecordWalk){blob, cursor_of(data), data.at};
}

bool record_walk_recover(RecordWalk *walk, Record *record);

static inline bool record_walk_next(RecordWalk *walk, Record *record) {
    enum { RELEASE_BYTES = 8 << 20 };
    if (UNLIKELY(walk->in.at - walk->released > RELEASE_BYTES)) {
        blob_release_bytes(walk->blob, walk->released, walk->in.at);
        walk->released = walk->in.at;
    }
    if (walk->in.left > 4096) __builtin_prefetch(walk->in.at + 2048), __builtin_prefetch(walk->in.at + 2112);
    return LIKELY(record_take(&walk->in, record)) || record_walk_recover(walk, record);
}
