#include "base/gzip_stream.h"

#ifdef WEFT_WITHOUT_ISAL
#include <zlib.h>

#include "base/status.h"

struct GzipStream {
    z_stream state;
};

static void stream_close(void *stream) { inflateEnd(stream); }

GzipStream *gzip_stream_new(Arena *arena) {
    enum { GZIP_WINDOW = 16 + MAX_WBITS };
    GzipStream *stream = ARENA_NEW(arena, GzipStream);
    void **handle = arena_defer(arena, stream_close);
    if (inflateInit2(&stream->state, GZIP_WINDOW) != Z_OK) guard_raise_exhausted();
    return *handle = stream;
}

GzipStep gzip_stream_step(GzipStream *stream, Bytes packed, uint8_t *buffer, uint32_t room_bytes) {
    z_stream *state = &stream->state;
    state->next_in = (uint8_t *)packed.at, state->avail_in = (uint32_t)MIN(packed.size, UINT32_MAX);
    state->next_out = buffer, state->avail_out = room_bytes;
    int result = inflate(state, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR) guard_raise_exhausted();
    return (GzipStep){(size_t)(state->next_in - packed.at), room_bytes - state->avail_out, result == Z_STREAM_END,
                      result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR};
}

void gzip_stream_reset(GzipStream *stream) { inflateReset(&stream->state); }

#else
#include <isa-l/igzip_lib.h>

struct GzipStream {
    struct inflate_state state;
};

GzipStream *gzip_stream_new(Arena *arena) {
    GzipStream *stream = ARENA_NEW(arena, GzipStream);
    isal_inflate_init(&stream->state);
    return stream;
}

GzipStep gzip_stream_step(GzipStream *stream, Bytes packed, uint8_t *buffer, uint32_t room_bytes) {
    struct inflate_state *state = &stream->state;
    state->crc_flag = ISAL_GZIP;
    state->next_in = (uint8_t *)packed.at, state->avail_in = (uint32_t)MIN(packed.size, UINT32_MAX);
    state->next_out = buffer, state->avail_out = room_bytes;
    int result = isal_inflate(state);
    GzipStep step = {(size_t)(state->next_in - packed.at), room_bytes - state->avail_out,
                     result >= ISAL_DECOMP_OK && state->block_state == ISAL_BLOCK_FINISH};
    step.is_damaged =
        result < ISAL_DECOMP_OK || (step.made_bytes == 0 && result != ISAL_DECOMP_OK && step.taken_bytes < packed.size);
    return step;
}

void gzip_stream_reset(GzipStream *stream) { isal_inflate_reset(&stream->state); }
#endif
