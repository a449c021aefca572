/* Turns a file with compressed buffers into a plain one, on all cores. A buffer that does not expand keeps its header
 * and loses its records, so that the reader counts it as damaged. */
#include "base/pipeline.h"
#include "base/windows_lz.h"
#include "import/etl/etl.h"
#include "import/etl/logfile.h"

enum { USUAL_UNIT_BYTES = 1 << 20, RELEASE_BYTES = 4 << 20 };

typedef struct {
    const Blob *packed;
    const Progress *progress;
    Decompressor *decompress;
    VEC(Buffer) buffers;
    VEC(size_t) unit_ends;
    Spool *spool;
} Expansion;

static void store_u32(char *at, size_t value) { memcpy(at, &(uint32_t){(uint32_t)value}, sizeof(uint32_t)); }

static void buffer_expand(const Expansion *expansion, const Buffer *buffer, Text *plain) {
    char *header = text_reserve(plain, BUFFER_HEADER_BYTES + (size_t)buffer->filled_bytes);
    uint8_t *body = (uint8_t *)header + BUFFER_HEADER_BYTES;
    size_t size = buffer->body.size, filled = MAX(buffer->filled_bytes, buffer->state != BUFFER_WHOLE);
    if (buffer->body.at)
        memcpy(header, buffer->header, BUFFER_HEADER_BYTES);
    else
        memset(header, 0, BUFFER_HEADER_BYTES);
    if (buffer->compressed)
        size = expansion->decompress(buffer->body, body, buffer->filled_bytes);
    else if (buffer->body.at)
        memcpy(body, buffer->body.at, size);
    if (buffer->compressed && buffer->state == BUFFER_WHOLE && size < filled) size = 0;
    header[BUFFER_FLAGS_AT] &= ~BUFFER_COMPRESSED;
    store_u32(header + BUFFER_SIZE_AT, BUFFER_HEADER_BYTES + size + (buffer->state == BUFFER_CUT));
    store_u32(header + BUFFER_FILLED_AT, BUFFER_HEADER_BYTES + filled);
    plain->size += BUFFER_HEADER_BYTES + size;
}

static void unit_produce(const void *context, Worker *worker, size_t unit) {
    const Expansion *expansion = context;
    Text *plain = worker->state;
    plain->arena = worker->arena;
    plain->size = 0;
    for (size_t i = unit ? expansion->unit_ends.at[unit - 1] : 0; i < expansion->unit_ends.at[unit]; i++)
        buffer_expand(expansion, &expansion->buffers.at[i], plain);
}

static void unit_consume(void *context, Worker *worker, size_t unit) {
    const Expansion *expansion = context;
    const Blob *packed = expansion->packed;
    const Buffer *first = &expansion->buffers.at[unit ? expansion->unit_ends.at[unit - 1] - 1 : 0];
    size_t done_bytes = (size_t)(expansion->buffers.at[expansion->unit_ends.at[unit] - 1].header - packed->bytes.at);
    spool_write(expansion->spool, text_bytes(worker->state));
    blob_release(packed, (size_t)(first->header - packed->bytes.at), done_bytes);
    progress_report(expansion->progress, "unpacking", done_bytes, packed->bytes.size);
}

/* Returns whether any buffer is compressed. */
static bool expansion_plan(Expansion *expansion, Arena *arena, const Logfile *logfile, size_t unit_bytes) {
    const Blob *packed = expansion->packed;
    BufferWalk walk = logfile_buffers(logfile, packed->bytes);
    size_t budget = limit_unpacked_bytes(packed->bytes.size), bytes = 0, released = 0;
    bool any = false;
    for (Buffer buffer; (any || logfile->compressed || expansion->buffers.count < 2) && buffer_next(&walk, &buffer);) {
        if (buffer.filled_bytes > budget) buffer = (Buffer){buffer.header, .state = BUFFER_DAMAGED};
        budget -= buffer.filled_bytes;
        any |= buffer.compressed;
        *VEC_ADD(arena, &expansion->buffers) = buffer;
        bytes += buffer.filled_bytes;
        if (bytes >= unit_bytes) *VEC_ADD(arena, &expansion->unit_ends) = expansion->buffers.count, bytes = 0;
        if (walk.offset > released + RELEASE_BYTES) blob_release(packed, released, walk.offset), released = walk.offset;
    }
    if (expansion->unit_ends.count == 0 ||
        expansion->unit_ends.at[expansion->unit_ends.count - 1] < expansion->buffers.count)
        *VEC_ADD(arena, &expansion->unit_ends) = expansion->buffers.count;
    return any;
}

void etl_expand(Arena *arena, Blob *blob, const ReadOptions *options) {
    enum { LZNT1 = 2, XPRESS_HUFFMAN = 4 };
    Logfile logfile;
    if (logfile_read(blob->bytes, &logfile)) return;
    unsigned kind = load_u16(blob->bytes.at + BUFFER_COMPRESSION_AT);
    Arena *scratch = arena_new(arena);
    Expansion expansion = {blob, &options->progress,
                           kind == LZNT1            ? lznt1_decompress
                           : kind == XPRESS_HUFFMAN ? xpress_huffman_decompress
                                                    : xpress_decompress};
    if (expansion_plan(&expansion, scratch, &logfile, read_unit_bytes(options, USUAL_UNIT_BYTES))) {
        expansion.spool = spool_open(scratch);
        pipeline_run(scratch, &(Pipeline){expansion.unit_ends.count, options->jobs, sizeof(Text), &expansion,
                                          unit_produce, unit_consume});
        blob_release(blob, 0, blob->bytes.size);
        spool_map(expansion.spool, arena, blob);
    }
    arena_free(scratch);
}
