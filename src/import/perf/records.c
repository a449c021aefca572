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
    Inflater *inflater = inflater_new(scratch, blob);
    Text plain = {.arena = scratch};
    RecordWalk walk = record_walk(blob, data);
    for (Record record; record_walk_next(&walk, &record);) {
        if (record.type != RECORD_ZSTD && record.type != RECORD_SIZED_ZSTD) {
            spool_write(spool, bytes_between(record.body.at - RECORD_HEADER_BYTES, walk.in.at));
            continue;
        }
        Cursor body = cursor_of(record.body);
        Bytes packed = record.type == RECORD_ZSTD ? record.body : cursor_bytes(&body, cursor_u64(&body));
        bool is_sound = inflater_add_zstd(inflater, packed, &plain);
        whole_records_write(spool, &plain);
        if (!is_sound) plain.size = 0;
        if ((!is_sound || walk.damaged) && !blob->damage) blob->damage = "some compressed records are damaged";
        progress_report(progress, "unpacking", data.size - walk.in.left, data.size);
    }
    return !walk.is_cut && plain.size == 0;
}

/* The new data goes after the whole file, so that every other offset still holds. */
void perf_expand(Arena *arena, Blob *blob, const ReadOptions *options) {
    enum { MOST_TABLE_BYTES = 256 * 16 };
    Sections sections;
    if (!sections_find(blob->bytes, &sections) || !has_compressed(sections.data)) return;
    Arena *scratch = arena_new(arena);
    Spool *spool = spool_open(scratch);
    spool_write(spool, sections.is_pipe ? (Bytes){blob->bytes.at, PIPE_HEADER_BYTES} : blob->bytes);
    uint64_t section[2] = {spool->size_bytes};
    if (!data_expand(scratch, blob, sections.data, spool, &options->progress) && !blob->damage)
        blob->damage = "its compressed records are cut short";
    section[1] = sections.is_unfinished ? 0 : spool->size_bytes - section[0];
    if (!sections.is_pipe) spool_mend(spool, DATA_SECTION_AT, (Bytes){(const uint8_t *)section, sizeof section});
    spool_write(spool, (Bytes){sections.features.at, MIN(sections.features.size, MOST_TABLE_BYTES)});
    blob_release(blob, 0, blob->bytes.size);
    spool_map(spool, arena, blob);
    arena_free(scratch);
}
