/* Where a writer's bytes go: a small buffer before a file, perhaps through gzip. Failure to write raises. */
#pragma once

#include "base/outfile.h"
#include "base/progress.h"
#include "base/text.h"

typedef struct {
    Text text; /* not yet written */
    Outfile *file;
    const Progress *progress;
    struct z_stream_s *gzip; /* or NULL */
    uint64_t size_bytes;     /* of the file so far */
} Sink;

Sink *sink_new(Arena *arena, Outfile *file, bool gzip, const Progress *progress);

/* Any number of bytes. */
void sink_add(Sink *sink, Bytes bytes);

/* Of all that has been added, before any compression. */
uint64_t sink_plain_size(const Sink *sink);

void sink_flush(Sink *sink);
void sink_finish(Sink *sink);

/* Call it between records. */
static inline void sink_pause(Sink *sink) {
    enum { FLUSH_BYTES = 256 << 10 };
    if (UNLIKELY(sink->text.size >= FLUSH_BYTES)) sink_flush(sink);
}

/* `value / scale`, exactly. The scale is a power of ten. */
static inline void sink_add_decimal(Sink *sink, uint64_t value, uint64_t scale) {
    text_add_uint(&sink->text, value / scale);
    uint64_t rest = value % scale;
    if (rest) text_add_char(&sink->text, '.');
    for (uint64_t left = scale; rest && left > 1; rest = rest * 10 % scale, left /= 10)
        text_add_char(&sink->text, (char)('0' + rest * 10 / scale));
}

/* Nanoseconds, which are not negative, in a unit of `unit_ns`, which is a power of ten. */
static inline void sink_add_time(Sink *sink, uint64_t ns, uint32_t unit_ns) { sink_add_decimal(sink, ns, unit_ns); }
