#include "base/inflow.h"

#include <zstd.h>
#include <zstd_errors.h>

#include "base/gzip_stream.h"
#include "base/lines.h"
#include "base/text.h"
#include "os/thread.h"

enum { STEP_BYTES = 256 << 10, RELEASE_BYTES = 4 << 20, HEAD_BYTES = 2 << 20, RING_STEPS = 8 };

/* What one step has unpacked. */
typedef struct {
    uint8_t *buffer; /* STEP_BYTES */
    size_t size;
    size_t offset; /* in the packed bytes, after it */
    bool is_last;
    const char *damage;
    Error failure; /* that it raised */
} Step;

/* A stream cannot be split, so where there are cores to spare, one thread does nothing but unpack it into a ring of
 * steps. Its window then stays in one core's cache. Whoever needs the bytes takes them from there to the spool. */
struct Inflow {
    Blob packed;
    const Container *container;
    UnpackAllowance *allowance;
    _Atomic(uint64_t) ready_bytes; /* in the spool */

    void *stream; /* these two are of whoever unpacks */
    size_t offset;

    Step ring[RING_STEPS];
    Mutex ring_lock; /* of the next three */
    size_t unpacked_count, spooled_count;
    bool is_ending;
    ConditionVariable ring_changed;
    Thread thread;
    bool has_thread;

    Mutex lock;     /* of the rest */
    Arena *scratch; /* NULL once it has been finished */
    Spool *spool;
    size_t spooled_offset, released; /* in the packed bytes */
    bool is_done;
    const char *damage;
    Error failure;
};

void allowance_take(Arena *scratch, UnpackAllowance *allowance, const Blob *packed, size_t size_bytes) {
    if (atomic_fetch_sub(allowance, (int64_t)size_bytes) < (int64_t)size_bytes)
        guard_raise(STATUS_INPUT, text_format(scratch,
                                              "%s: unpacks to over %d times its size; if it is a real trace, unpack "
                                              "it yourself first",
                                              packed->name, LIMIT_EXPANSION));
}

static void step_end(Step *step, const char *damage) { step->is_last = true, step->damage = damage; }

/* Each of the two steps returns how much it has put into the buffer. */
static size_t gzip_step(Inflow *self, Step *step) {
    Bytes packed = self->packed.bytes;
    if (!self->stream) self->stream = gzip_stream_new(self->scratch);
    GzipStep done = gzip_stream_step(self->stream, bytes_after(packed, self->offset), step->buffer, STEP_BYTES);
    self->offset += done.taken_bytes;
    if (done.is_finished && container_of(bytes_after(packed, self->offset)) == self->container)
        gzip_stream_reset(self->stream);
    else if (done.is_finished)
        step_end(step, NULL);
    else if (done.is_damaged)
        step_end(step, "the gzip stream is damaged");
    else if (done.made_bytes < STEP_BYTES && self->offset == packed.size)
        step_end(step, "the gzip stream is cut short");
    return done.made_bytes;
}

static void close_zstd(void *stream) { ZSTD_freeDStream(stream); }

static size_t zstd_step(Inflow *self, Step *step) {
    if (!self->stream) {
        void **handle = arena_defer(self->scratch, close_zstd);
        if (!(self->stream = *handle = ZSTD_createDStream())) guard_raise_exhausted();
        ZSTD_DCtx_setParameter(self->stream, ZSTD_d_windowLogMax, 31); /* for `zstd --long` */
    }
    ZSTD_inBuffer in = {self->packed.bytes.at, self->packed.bytes.size, self->offset};
    ZSTD_outBuffer out = {step->buffer, STEP_BYTES, 0};
    size_t result = ZSTD_decompressStream(self->stream, &out, &in);
    self->offset = in.pos;
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) guard_raise_exhausted();
    if (ZSTD_isError(result))
        step_end(step, "the zstd stream is damaged");
    else if (in.pos == in.size && (result == 0 || out.pos < out.size))
        step_end(step, result == 0 ? NULL : "the zstd stream is cut short");
    return out.pos;
}

static Status step_fill(void *inflow) {
    Inflow *self = inflow;
    Step *step = &self->ring[self->unpacked_count % RING_STEPS];
    step->size = (self->container->kind == CONTAINER_GZIP ? gzip_step : zstd_step)(self, step);
    step->offset = self->offset;
    return STATUS_OK;
}

static void ring_advance(Inflow *self, size_t *count) {
    os_mutex_lock(&self->ring_lock);
    ++*count;
    os_mutex_unlock(&self->ring_lock);
    os_condition_wake_all(&self->ring_changed);
}

/* Returns whether more may follow. */
static bool step_unpack(Inflow *self) {
    Step *step = &self->ring[self->unpacked_count % RING_STEPS];
    step->failure.status = guard_call(&step->failure, step_fill, self);
    bool goes_on = !step->is_last && step->failure.status == STATUS_OK;
    ring_advance(self, &self->unpacked_count);
    return goes_on;
}

static void *unpacker_run(void *inflow) {
    Inflow *self = inflow;
    for (bool goes_on = true; goes_on;) {
        os_mutex_lock(&self->ring_lock);
        while (!self->is_ending && self->unpacked_count - self->spooled_count == RING_STEPS)
            os_condition_wait(&self->ring_changed, &self->ring_lock);
        goes_on = !self->is_ending;
        os_mutex_unlock(&self->ring_lock);
        goes_on = goes_on && step_unpack(self);
    }
    return NULL;
}

static void unpacker_stop(void *inflow) {
    Inflow *self = inflow;
    os_mutex_lock(&self->ring_lock);
    self->is_ending = true;
    os_mutex_unlock(&self->ring_lock);
    os_condition_wake_all(&self->ring_changed);
    os_thread_join(&self->thread);
}

/* Once the stream has been set up, so that the thread takes nothing from the arena. */
static void unpacker_start(Inflow *self) {
    for (size_t i = 1; i < RING_STEPS; i++) self->ring[i].buffer = arena_resize(self->scratch, NULL, STEP_BYTES, 1);
    void **handle = arena_defer(self->scratch, unpacker_stop);
    if ((self->has_thread = os_thread_start_background(&self->thread, unpacker_run, self))) *handle = self;
}

static Status step_take(void *inflow) {
    Inflow *self = inflow;
    if (!self->has_thread) step_unpack(self);
    os_mutex_lock(&self->ring_lock);
    while (self->spooled_count == self->unpacked_count) os_condition_wait(&self->ring_changed, &self->ring_lock);
    os_mutex_unlock(&self->ring_lock);
    const Step *step = &self->ring[self->spooled_count % RING_STEPS];
    if (step->failure.status != STATUS_OK) guard_raise(step->failure.status, step->failure.message);
    allowance_take(self->scratch, self->allowance, &self->packed, step->size);
    spool_write(self->spool, (Bytes){step->buffer, step->size});
    self->ready_bytes = self->spool->size_bytes;
    self->spooled_offset = step->offset, self->is_done = step->is_last, self->damage = step->damage;
    ring_advance(self, &self->spooled_count);
    if (self->spooled_offset > self->released + RELEASE_BYTES || self->is_done)
        blob_release(&self->packed, self->released, self->spooled_offset), self->released = self->spooled_offset;
    return STATUS_OK;
}

/* `progress` may be NULL. */
static void inflow_fill(Inflow *self, uint64_t size_bytes, const Progress *progress) {
    for (bool is_done = false; !is_done && self->ready_bytes < size_bytes;) {
        os_mutex_lock(&self->lock);
        if (!self->is_done && self->ready_bytes < size_bytes && self->failure.status == STATUS_OK)
            self->failure.status = guard_call(&self->failure, step_take, self);
        Status status = self->failure.status;
        size_t offset = self->spooled_offset;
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
                 unsigned jobs, bool (*reads_early)(Bytes head), const Progress *progress) {
    Inflow *self = ARENA_NEW(arena, Inflow);
    *self = (Inflow){*packed, container, allowance, .scratch = arena_new(arena)};
    os_mutex_init(&self->lock);
    self->spool = spool_open(self->scratch);
    os_mutex_init(&self->ring_lock);
    os_condition_init(&self->ring_changed);
    uint8_t *buffer = arena_resize(self->scratch, NULL, STEP_BYTES, 1);
    for (size_t i = 0; i < RING_STEPS; i++) self->ring[i].buffer = buffer;
    uint64_t most_bytes = (uint64_t)*allowance;
    Blob inner = *packed;
    inner.wrappings++;
    inner.inflow = self;
    inflow_fill(self, HEAD_BYTES, progress);
    if (!self->is_done && (jobs ? jobs : os_core_count()) > 1) unpacker_start(self);
    if (reads_early) {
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
