#include "base/inflow.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/text.h"
#include "os/thread.h"

enum { STEP_BYTES = 256 << 10, RELEASE_BYTES = 4 << 20, HEAD_BYTES = 2 << 20 };

struct Inflow {
    Blob packed;
    const Container *container;
    UnpackAllowance *allowance;
    _Atomic(uint64_t) ready_bytes; /* in the spool */

    Mutex lock;     /* of the rest */
    Arena *scratch; /* NULL once it has been finished */
    Spool *spool;
    uint8_t *buffer; /* STEP_BYTES */
    void *stream;
    size_t offset, released; /* in the packed bytes */
    bool is_done;
    const char *damage;
    Error failure; /* that a step raised */
};

void allowance_take(Arena *scratch, UnpackAllowance *allowance, const Blob *packed, size_t size_bytes) {
    if (atomic_fetch_sub(allowance, (int64_t)size_bytes) < (int64_t)size_bytes)
        guard_raise(STATUS_INPUT, text_format(scratch,
                                              "%s: unpacks to over %d times its size; if it is a real trace, unpack "
                                              "it yourself first",
                                              packed->name, LIMIT_EXPANSION));
}

static void inflow_end(Inflow *self, const char *damage) { self->is_done = true, self->damage = damage; }

/* Each of the two steps returns how much it has put into the buffer. */
static size_t gzip_step(Inflow *self) {
    Bytes packed = self->packed.bytes;
    if (!self->stream) isal_inflate_init(self->stream = ARENA_NEW(self->scratch, struct inflate_state));
    struct inflate_state *stream = self->stream;
    stream->crc_flag = ISAL_GZIP;
    stream->next_in = (uint8_t *)packed.at + self->offset;
    stream->avail_in = (uint32_t)MIN(packed.size - self->offset, UINT32_MAX);
    stream->next_out = self->buffer;
    stream->avail_out = STEP_BYTES;
    int result = isal_inflate(stream);
    size_t size = STEP_BYTES - stream->avail_out;
    self->offset = (size_t)(stream->next_in - packed.at);
    bool is_finished = result >= ISAL_DECOMP_OK && stream->block_state == ISAL_BLOCK_FINISH;
    if (is_finished && container_of((Bytes){packed.at + self->offset, packed.size - self->offset}) == self->container)
        isal_inflate_reset(stream);
    else if (is_finished)
        inflow_end(self, NULL);
    else if (result >= ISAL_DECOMP_OK && size < STEP_BYTES && self->offset == packed.size)
        inflow_end(self, "the gzip stream is cut short");
    else if (result < ISAL_DECOMP_OK || (size == 0 && result != ISAL_DECOMP_OK))
        inflow_end(self, "the gzip stream is damaged");
    return size;
}

static void close_zstd(void *stream) { ZSTD_freeDStream(stream); }

static size_t zstd_step(Inflow *self) {
    if (!self->stream) {
        void **handle = arena_defer(self->scratch, close_zstd);
        if (!(self->stream = *handle = ZSTD_createDStream())) guard_raise_exhausted();
        ZSTD_DCtx_setParameter(self->stream, ZSTD_d_windowLogMax, 31); /* for `zstd --long` */
    }
    ZSTD_inBuffer in = {self->packed.bytes.at, self->packed.bytes.size, self->offset};
    ZSTD_outBuffer out = {self->buffer, STEP_BYTES, 0};
    size_t result = ZSTD_decompressStream(self->stream, &out, &in);
    self->offset = in.pos;
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) guard_raise_exhausted();
    if (ZSTD_isError(result))
        inflow_end(self, "the zstd stream is damaged");
    else if (in.pos == in.size && (result == 0 || out.pos < out.size))
        inflow_end(self, result == 0 ? NULL : "the zstd stream is cut short");
    return out.pos;
}

static Status step_take(void *inflow) {
    Inflow *self = inflow;
    size_t size = (self->container->kind == CONTAINER_GZIP ? gzip_step : zstd_step)(self);
    allowance_take(self->scratch, self->allowance, &self->packed, size);
    spool_write(self->spool, (Bytes){self->buffer, size});
    self->ready_bytes = self->spool->size_bytes;
    if (self->offset > self->released + RELEASE_BYTES || self->is_done)
        blob_release(&self->packed, self->released, self->offset), self->released = self->offset;
    return STATUS_OK;
}

/* `progress` may be NULL. */
static void inflow_fill(Inflow *self, uint64_t size_bytes, const Progress *progress) {
    for (bool is_done = false; !is_done && self->ready_bytes < size_bytes;) {
        os_mutex_lock(&self->lock);
        if (!self->is_done && self->ready_bytes < size_bytes && self->failure.status == STATUS_OK)
            self->failure.status = guard_call(&self->failure, step_take, self);
        Status status = self->failure.status;
        size_t offset = self->offset;
        is_done = self->is_done;
        os_mutex_unlock(&self->lock);
        if (status != STATUS_OK) guard_raise(status, self->failure.message);
        if (progress) progress_report(progress, "unpacking", offset, self->packed.bytes.size);
    }
}

Bytes blob_await(const Blob *blob, uint64_t size_bytes) {
    if (!blob->inflow) return blob->bytes;
    inflow_fill(blob->inflow, size_bytes, NULL);
    return (Bytes){blob->bytes.at, blob->inflow->ready_bytes};
}

void blob_finish(Blob *blob, const Progress *progress) {
    Inflow *self = blob->inflow;
    if (!self) return;
    inflow_fill(self, UINT64_MAX, progress);
    blob->bytes.size = self->ready_bytes;
    blob->inflow = NULL;
    if (!blob->damage) blob->damage = self->damage;
    arena_free(self->scratch);
    self->scratch = NULL;
}

Blob inflow_open(Arena *arena, const Blob *packed, const Container *container, UnpackAllowance *allowance,
                 bool (*reads_early)(Bytes head), const Progress *progress) {
    Inflow *self = ARENA_NEW(arena, Inflow);
    *self = (Inflow){*packed, container, allowance, .scratch = arena_new(arena)};
    os_mutex_init(&self->lock);
    self->spool = spool_open(self->scratch);
    self->buffer = arena_resize(self->scratch, NULL, STEP_BYTES, 1);
    uint64_t most_bytes = (uint64_t)*allowance;
    Blob inner = *packed;
    inner.wrappings++;
    inner.inflow = self;
    if (reads_early) {
        inflow_fill(self, HEAD_BYTES, progress);
        Arena *view = arena_new(arena);
        if (!self->is_done && spool_map_ahead(self->spool, view, most_bytes, &inner) && !container_of(inner.bytes) &&
            reads_early(inner.bytes))
            return inner;
        arena_free(view);
    }
    inflow_fill(self, UINT64_MAX, progress);
    spool_map(self->spool, arena, &inner);
    blob_finish(&inner, progress);
    return inner;
}
