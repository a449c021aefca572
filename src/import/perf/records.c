#include "import/perf/records.h"

#include "base/inflater.h"
#include "base/lines.h"
#include "import/perf/perf.h"

bool perf_probe(Bytes bytes) {
    return bytes_start_with(bytes, bytes_of("PERFILE2")) || bytes_start_with(bytes, bytes_of("2ELIFREP"));
}

bool sections_find(Bytes file, Sections *sections) {
    if (file.size < PIPE_HEADER_BYTES || file.at[0] != 'P') return false;
    *sections = (Sections){load_u64(file.at + 8) == PIPE_HEADER_BYTES, .data = bytes_after(file, PIPE_HEADER_BYTES)};
    if (sections->is_pipe) return true;
    if (file.size < FILE_HEADER_BYTES) return false;
    uint64_t offset = load_u64(file.at + DATA_SECTION_AT), size = load_u64(file.at + DATA_SECTION_AT + 8);
    if (offset < FILE_HEADER_BYTES || offset > file.size) return false;
    sections->data = bytes_after(file, offset);
    sections->is_unfinished = size == 0 || size > sections->data.size;
    if (sections->is_unfinished) return true;
    sections->features = bytes_after(sections->data, size);
    sections->data.size = size;
    return true;
}

static bool records_start_at(Cursor in) {
    enum { SURE_RECORDS = 4 };
    Record record;
    for (int i = 0; i < SURE_RECORDS; i++)
        if (!record_take(&in, &record) || record.body.size % 8 != 0) return false;
    return true;
}

bool record_walk_recover(RecordWalk *walk, Record *record) {
    if (walk->in.left == 0) return false;
    while (cursor_skip(&walk->in, 1) && !records_start_at(walk->in)) {
    }
    walk->is_cut = walk->in.left == 0;
    walk->damaged += !walk->is_cut;
    return record_take(&walk->in, record);
}

/* perf compresses all that the kernel gives it, or nothing. */
static bool has_compressed(Bytes data) {
    Cursor in = cursor_of(data);
    for (Record record; record_take(&in, &record) && record.type != RECORD_SAMPLE;)
        if (record.type == RECORD_ZSTD || record.type == RECORD_SIZED_ZSTD) return true;
    return false;
}

/* Keeps what is left of a record that goes on in the next piece. */
static void whole_records_write(Spool *spool, Text *plain) {
    Cursor in = cursor_of(text_bytes(plain));
    for (Record record; record_take(&in, &record);) {
    }
    size_t kept = in.left > UINT16_MAX ? 0 : in.left;
    spool_write(spool, (Bytes){(const uint8_t *)plain->at, plain->size - kept});
    if (kept > 0) memmove(plain->at, plain->at + plain->size - kept, kept);
    plain->size = kept;
}

/* Returns whether the last record is whole. */
static bool data_expand(Arena *scratch, Blob *blob, Bytes data, Spool *spool, const Progress *progress) {
    enum { MOST_PLAIN_BYTES = 1 << 20 };
    Inflater *inflater = inflater_new(scratch, blob);
    Text plain = {.arena = scratch};
    RecordWalk walk = record_walk(blob, data);
    Bytes unwritten = {data.at}; /* records that are not compressed */
    for (Record record; record_walk_next(&walk, &record);) {
        const uint8_t *start = record.body.at - RECORD_HEADER_BYTES;
        bool is_packed = record.type == RECORD_ZSTD || record.type == RECORD_SIZED_ZSTD;
        if (is_packed || start != unwritten.at + unwritten.size || unwritten.size > MOST_PLAIN_BYTES) {
            spool_write(spool, unwritten);
            unwritten = (Bytes){start};
        }
        if (!is_packed) {
            unwritten = bytes_between(unwritten.at, walk.in.at);
            continue;
        }
        Cursor body = cursor_of(record.body);
        Bytes packed = record.type == RECORD_ZSTD ? record.body : cursor_bytes(&body, cursor_u64(&body));
        bool is_valid = inflater_add_zstd(inflater, packed, &plain);
        whole_records_write(spool, &plain);
        if (!is_valid) plain.size = 0;
        if (!is_valid && !blob->damage) blob->damage = "some compressed records are damaged";
        progress_report(progress, "unpacking", data.size - walk.in.left, data.size);
    }
    spool_write(spool, unwritten);
    if (walk.damaged && !blob->damage) blob->damage = "some of its records are damaged";
    return !walk.is_cut && plain.size == 0;
}

/* A folder's version of 0 says that this one file has all the records. */
static void folder_version_clear(Bytes file, const Sections *sections, Spool *spool) {
    uint64_t bits = load_u64(file.at + FEATURE_BITS_AT), bit = (uint64_t)1 << FEATURE_FOLDER;
    Cursor table = cursor_of(sections->features);
    cursor_skip(&table, SECTION_BYTES * (size_t)__builtin_popcountll(bits & (bit - 1)));
    uint64_t offset = cursor_u64(&table), version = 0;
    if ((bits & bit) && !table.failed && offset >= FILE_HEADER_BYTES && offset <= file.size - sizeof version)
        spool_overwrite(spool, offset, (Bytes){(const uint8_t *)&version, sizeof version});
}

/* The new data goes after the whole file, so that every other offset still holds. */
void records_rewrite(Arena *arena, Blob *blob, Blob *parts, size_t part_count, const Progress *progress) {
    enum { MOST_TABLE_BYTES = 256 * 16 };
    Sections sections;
    if (!sections_find(blob->bytes, &sections)) return;
    Arena *scratch = arena_new(arena);
    Spool *spool = spool_open(scratch);
    spool_write(spool, sections.is_pipe ? (Bytes){blob->bytes.at, PIPE_HEADER_BYTES} : blob->bytes);
    uint64_t section[2] = {spool->size_bytes};
    if (!data_expand(scratch, blob, sections.data, spool, progress) && !blob->damage)
        blob->damage = part_count ? "its records are cut short" : "its compressed records are cut short";
    for (Blob *part = parts; part < parts + part_count; part++) {
        Arena *own = arena_new(scratch);
        if (!data_expand(own, part, part->bytes, spool, progress) && !part->damage) part->damage = "it is cut short";
        if (part->damage && !blob->damage) blob->damage = text_format(arena, "%s: %s", part->name, part->damage);
        blob_release(part, 0, part->bytes.size);
        arena_free(own);
    }
    section[1] = sections.is_unfinished ? 0 : spool->size_bytes - section[0];
    if (!sections.is_pipe) spool_overwrite(spool, DATA_SECTION_AT, (Bytes){(const uint8_t *)section, sizeof section});
    if (!sections.is_pipe && part_count > 0) folder_version_clear(blob->bytes, &sections, spool);
    spool_write(spool, (Bytes){sections.features.at, MIN(sections.features.size, MOST_TABLE_BYTES)});
    blob_release(blob, 0, blob->bytes.size);
    spool_map(spool, arena, blob);
    arena_free(scratch);
}

void perf_expand(Arena *arena, Blob *blob, const ReadOptions *options) {
    Sections sections;
    if (sections_find(blob->bytes, &sections) && has_compressed(sections.data))
        records_rewrite(arena, blob, NULL, 0, &options->progress);
}
