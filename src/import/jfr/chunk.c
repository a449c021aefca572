#include "import/jfr/chunk.h"

#include <math.h>

#include "base/lines.h"
#include "base/units.h"

#define CHUNK_MAGIC "FLR\0\0"

enum { MAGIC_BYTES = 5, METADATA_PLACE_OFFSET = 24 };

static uint64_t big_u64(Cursor *c) { return __builtin_bswap64(cursor_u64(c)); }

/* The JDK brings the header of an open chunk up to date once a second, and marks it with a state that is not 0.
 * async-profiler leaves the places of its metadata and checkpoint 0 until the end. */
bool jfr_chunk_header_read(Bytes rest, ChunkHeader *header) {
    Cursor c = cursor_of(rest);
    if (!bytes_equal(cursor_bytes(&c, 4), (Bytes){(const uint8_t *)CHUNK_MAGIC, 4})) return false;
    *header = (ChunkHeader){.major = __builtin_bswap16(cursor_u16(&c))};
    header->minor = __builtin_bswap16(cursor_u16(&c));
    uint64_t size = big_u64(&c), checkpoint_offset = big_u64(&c);
    cursor_skip(&c, sizeof(uint64_t));
    header->start_ns = (int64_t)big_u64(&c);
    header->dur_ns = (int64_t)big_u64(&c);
    header->start_ticks = big_u64(&c);
    header->hz = big_u64(&c);
    uint8_t state = cursor_u8(&c);
    cursor_skip(&c, 3);
    header->is_cut = state != 0 || checkpoint_offset == 0 || size < CHUNK_HEADER_BYTES || size > rest.size;
    header->bytes = (Bytes){rest.at, header->is_cut ? rest.size : size};
    if (header->dur_ns < 0 || header->dur_ns > TS_LIMIT / 4) header->dur_ns = 0;
    return !c.failed && header->hz > 0 && header->hz >> 39 == 0 && header->start_ns >= 0 &&
           header->start_ns <= TS_LIMIT / 4 * 3;
}

/* The first chunk that starts past the first byte, or else the end. The JDK's checkpoints hold copies of their chunk's
 * header, each after its size. `own` is the chunk that `rest` starts in, or NULL if that is not known. */
static const uint8_t *next_chunk(Bytes rest, const ChunkHeader *own) {
    const uint8_t *end = rest.at + rest.size;
    ChunkHeader header;
    for (const uint8_t *at = rest.at; (at = os_memmem(at + 1, (size_t)(end - at - 1), CHUNK_MAGIC, MAGIC_BYTES));)
        if (jfr_chunk_header_read(bytes_between(at, end), &header) && header.major == 2 &&
            (at[-1] != CHUNK_HEADER_BYTES || (own && own->start_ns != header.start_ns)))
            return at;
    return end;
}

static Bytes metadata_find(const ChunkHeader *header) {
    uint64_t offset = __builtin_bswap64(load_u64(header->bytes.at + METADATA_PLACE_OFFSET)), type_id;
    Cursor in = cursor_of(header->bytes), body;
    if (!header->is_cut && offset >= CHUNK_HEADER_BYTES && cursor_skip(&in, offset) &&
        event_take(&in, &type_id, &body) && type_id == EVENT_METADATA)
        return cursor_rest(&body);
    Bytes last = {0};
    for (in = cursor_of(bytes_after(header->bytes, CHUNK_HEADER_BYTES)); event_take(&in, &type_id, &body);)
        if (type_id == EVENT_METADATA) last = cursor_rest(&body);
    return last;
}

/* A cut chunk may lack its metadata. It then borrows that of the one before, which is lent only once. */
void jfr_chunks_list(Arena *arena, Bytes file, uint32_t source, ChunkHeaderVec *chunks, PlaceVec *damage) {
    Bytes lent = {0};
    for (Bytes rest = file; rest.size > 0;) {
        ChunkHeader header;
        if (!jfr_chunk_header_read(rest, &header) || header.major != 2) {
            *VEC_ADD(arena, damage) = rest.at;
            rest = bytes_between(next_chunk(rest, NULL), file.at + file.size);
            continue;
        }
        if (header.is_cut)
            header.bytes = bytes_between(rest.at, next_chunk(bytes_after(rest, CHUNK_HEADER_BYTES - 1), &header));
        header.source = source;
        header.metadata = metadata_find(&header);
        bool lacks_metadata = header.metadata.size == 0;
        if (lacks_metadata) header.metadata = lent;
        lent = lacks_metadata ? (Bytes){0} : header.metadata;
        *VEC_ADD(arena, chunks) = header;
        rest = bytes_after(rest, header.bytes.size);
    }
}

static void pool_index(Chunk *chunk, const JfrType *type, Cursor *c) {
    for (uint64_t count = jfr_uint(c); count > 0; count--) {
        uint64_t id = jfr_uint(c);
        const uint8_t *start = c->at;
        jfr_type_skip(type, c);
        if (c->failed) return;
        uint32_t *index = map_at(&chunk->constant_indexes, type->index, id);
        if (*index != NONE) continue;
        *index = (uint32_t)chunk->constants.count;
        *VEC_ADD(chunk->arena, &chunk->constants) = (Constant){type, id, bytes_between(start, c->at), NONE, NONE};
    }
}

bool jfr_checkpoint_index(Chunk *chunk, Bytes body) {
    Cursor c = cursor_of(body);
    chunk->last_ticks = jfr_uint(&c) - chunk->header->start_ticks;
    for (int i = 0; i < 2; i++) jfr_uint(&c); /* its length, and the way to the one before */
    cursor_skip(&c, 1);
    for (uint64_t count = jfr_uint(&c); count > 0 && !c.failed; count--) {
        const JfrType *type = jfr_metadata_type(&chunk->metadata, jfr_uint(&c));
        if (!type || type->depth == 0) return false;
        pool_index(chunk, type, &c);
    }
    return !c.failed;
}

/* Some JDKs take the rate of the processor's counter from the processor's name, and are far out. They write a
 * checkpoint as they close a chunk, so that has the true rate. */
uint64_t jfr_chunk_rate(const Chunk *chunk) {
    const double most_error = 0.03, most_factor = 2;
    const ChunkHeader *header = chunk->header;
    if (header->is_cut || header->hz == NS_PER_SECOND || header->dur_ns < NS_PER_SECOND) return header->hz;
    double hz = (double)chunk->last_ticks * NS_PER_SECOND / (double)header->dur_ns, factor = hz / (double)header->hz;
    return fabs(factor - 1) > most_error && factor < most_factor && factor > 1 / most_factor ? MAX((uint64_t)hz, 1)
                                                                                             : header->hz;
}

void jfr_chunk_open(Arena *arena, const ChunkHeader *header, Chunk *chunk) {
    *chunk = (Chunk){arena, header, .constant_indexes.arena = arena};
    if (!(chunk->has_metadata = jfr_metadata_parse(arena, header->metadata, &chunk->metadata))) return;
    chunk->string_type = jfr_metadata_type_named(&chunk->metadata, "java.lang.String");
    chunk->thread_type = jfr_metadata_type_named(&chunk->metadata, "java.lang.Thread");
    chunk->stack_type = jfr_metadata_type_named(&chunk->metadata, "jdk.types.StackTrace");
}
