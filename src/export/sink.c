#include "export/sink.h"

#define ZLIB_CONST
#include <zlib.h>

static void close_gzip(void *stream) { deflateEnd(stream); }

Sink *sink_new(Arena *arena, Outfile *file, bool gzip, const Progress *progress) {
    enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };
    Sink *sink = ARENA_NEW(arena, Sink);
    *sink = (Sink){{arena}, file, progress, gzip ? ARENA_NEW(arena, z_stream) : NULL};
    if (!gzip) return sink;
    void **handle = arena_defer(arena, close_gzip);
    if (deflateInit2(sink->gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        guard_raise_exhausted();
    *handle = sink->gzip;
    return sink;
}

static void sink_write(Sink *sink, Bytes bytes) {
    outfile_write(sink->file, bytes);
    sink->size_bytes += bytes.size;
}

static void sink_deflate(Sink *sink, int flush) {
    uint8_t packed[32 << 10];
    sink->gzip->next_in = (const uint8_t *)sink->text.at;
    sink->gzip->avail_in = (uInt)sink->text.size;
    do {
        sink->gzip->next_out = packed;
        sink->gzip->avail_out = sizeof packed;
        deflate(sink->gzip, flush);
        sink_write(sink, (Bytes){packed, sizeof packed - sink->gzip->avail_out});
    } while (sink->gzip->avail_out == 0);
}

void sink_add(Sink *sink, Bytes bytes) {
    enum { WORTH_A_CALL_BYTES = 64 << 10 };
    if (sink->gzip || bytes.size < WORTH_A_CALL_BYTES) {
        text_add_bytes(&sink->text, bytes);
        sink_pause(sink);
    } else {
        sink_flush(sink);
        sink_write(sink, bytes);
    }
}

uint64_t sink_plain_size(const Sink *sink) {
    return (sink->gzip ? sink->gzip->total_in : sink->size_bytes) + sink->text.size;
}

void sink_flush(Sink *sink) {
    if (sink->gzip)
        sink_deflate(sink, Z_NO_FLUSH);
    else
        sink_write(sink, text_bytes(&sink->text));
    sink->text.size = 0;
    progress_report(sink->progress, "writing", sink->size_bytes, 0);
}

void sink_finish(Sink *sink) {
    sink_flush(sink);
    if (sink->gzip) sink_deflate(sink, Z_FINISH);
}
