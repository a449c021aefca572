#include "base/inflater.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { STEP_BYTES = 64 << 10 };

struct Inflater {
    uint64_t budget_bytes;
    z_stream zlib;
    ZSTD_DStream *zstd;
};

static void inflater_close(void *handle) {
    Inflater *inflater = handle;
    inflateEnd(&inflater->zlib);
    ZSTD_freeDStream(inflater->zstd);
}

Inflater *inflater_new(Arena *arena, const Blob *blob) {
    Inflater *inflater = ARENA_NEW(arena, Inflater);
    *arena_defer(arena, inflater_close) = inflater;
    inflater->budget_bytes = limit_unpacked_bytes(blob->bytes.size);
    inflater->zstd = ZSTD_createDStream();
    if (!inflater->zstd || inflateInit2(&inflater->zlib, MAX_WBITS + 32) != Z_OK) guard_raise_exhausted();
    return inflater;
}

static bool step_keep(Inflater *inflater, Text *plain, size_t size) {
    plain->size += size;
    inflater->budget_bytes -= MIN(size, inflater->budget_bytes);
    return inflater->budget_bytes > 0 && plain->size < LIMIT_PIECE_BYTES;
}

bool inflater_add_zlib(Inflater *inflater, Bytes packed, Text *plain) {
    z_stream *stream = &inflater->zlib;
    inflateReset(stream);
    stream->next_in = packed.at;
    stream->avail_in = (uInt)MIN(packed.size, UINT32_MAX);
    for (;;) {
        stream->next_out = (uint8_t *)text_reserve(plain, STEP_BYTES);
        stream->avail_out = STEP_BYTES;
        int result = inflate(stream, Z_NO_FLUSH);
        if (result == Z_MEM_ERROR) guard_raise_exhausted();
        if (!step_keep(inflater, plain, STEP_BYTES - stream->avail_out) || result != Z_OK)
            return result == Z_STREAM_END;
    }
}

bool inflater_add_zstd(Inflater *inflater, Bytes packed, Text *plain) {
    for (ZSTD_inBuffer in = {packed.at, packed.size, 0};;) {
        ZSTD_outBuffer out = {text_reserve(plain, STEP_BYTES), STEP_BYTES, 0};
        size_t result = ZSTD_decompressStream(inflater->zstd, &out, &in);
        if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) guard_raise_exhausted();
        if (!step_keep(inflater, plain, out.pos) || ZSTD_isError(result)) break;
        if (in.pos == in.size && out.pos < out.size) return true;
    }
    ZSTD_DCtx_reset(inflater->zstd, ZSTD_reset_session_only);
    return false;
}
