/* Unpacks one member of a gzip file in steps, with ISA-L, or with zlib in a build that lacks that. */
#pragma once

#include "base/arena.h"

typedef struct GzipStream GzipStream;

typedef struct {
    size_t taken_bytes, made_bytes;
    bool is_finished, is_damaged;
} GzipStep;

GzipStream *gzip_stream_new(Arena *arena);

GzipStep gzip_stream_step(GzipStream *stream, Bytes packed, uint8_t *buffer, uint32_t room_bytes);

/* Makes it ready for the next member. */
void gzip_stream_reset(GzipStream *stream);
