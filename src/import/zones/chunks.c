#include "import/zones/chunks.h"

#include "base/lines.h"
#include "base/sort.h"
#include "model/clock.h"

enum { CHUNK_MARK = 0x4b4e4843, CHUNK_HEADER_BYTES = 72, LABEL_BYTES = 32, WORD_BYTES = 8 };

static Bytes label_take(Cursor *in) {
    Bytes label = cursor_bytes(in, LABEL_BYTES);
    return bytes_split(&label, '\0');
}

/* False, with the cursor unmoved, if no chunk starts here. */
static bool chunk_take(Arena *arena, ZoneFile *file, Cursor *from) {
    Cursor in = *from;
    if (cursor_u32(&in) != CHUNK_MARK) return false;
    size_t size = cursor_u32(&in);
    ZoneChunk chunk = {.tid = cursor_u32(&in)};
    cursor_skip(&in, sizeof(uint32_t));
    chunk.start_ns = (int64_t)MIN(cursor_u64(&in), (uint64_t)TS_LIMIT);
    chunk.second_ns = (uint64_t)(chunk.start_ns - chunk.start_ns % NS_PER_SECOND);
    chunk.sequence = cursor_u64(&in);
    uint64_t used = cursor_u64(&in);
    chunk.thread_name = label_take(&in);
    if (!in.failed &&
        (size < CHUNK_HEADER_BYTES || size % WORD_BYTES || used > (size - CHUNK_HEADER_BYTES) / WORD_BYTES))
        return false;
    file->is_cut |= in.failed || size > from->left;
    chunk.records = cursor_bytes(&in, MIN(used, in.left / WORD_BYTES) * WORD_BYTES);
    if (chunk.records.size > 0) *VEC_ADD(arena, &file->chunks) = chunk;
    cursor_skip(from, in.failed ? from->left : MIN(size, from->left));
    return true;
}

bool zone_file_parse(Arena *arena, Bytes bytes, ZoneFile *file) {
    Cursor in = cursor_of(bytes);
    *file = (ZoneFile){0};
    if (!bytes_are(cursor_bytes(&in, strlen(ZONE_FILE_MAGIC)), ZONE_FILE_MAGIC)) return false;
    file->version = cursor_u32(&in);
    if (file->version != ZONE_FILE_VERSION) return !in.failed;
    size_t header_bytes = cursor_u32(&in);
    file->is_dump = cursor_u32(&in);
    file->pid = cursor_u32(&in);
    file->now_ns = cursor_u64(&in);
    file->wall_ns = cursor_u64(&in);
    file->lost = cursor_u64(&in);
    file->program = label_take(&in);
    if (in.failed) return false;
    if (header_bytes > bytes.size - in.left) file->system = label_take(&in);
    file->is_cut = header_bytes > bytes.size;
    /* Zeros lie after the header, and where a chunk was being made when the program ended. */
    for (bool is_out_of_sync = false; in.left >= WORD_BYTES;) {
        if (chunk_take(arena, file, &in))
            is_out_of_sync = false;
        else if (cursor_u64(&in) > 0 && !is_out_of_sync)
            is_out_of_sync = true, file->damaged++;
    }
    file->is_cut |= in.left > 0;
    sort_records(arena, file->chunks.at, file->chunks.count, sizeof(ZoneChunk));
    return true;
}
