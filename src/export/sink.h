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

void sink_flush(Sink *sink);
void sink_finish(Sink *sink);

/* Call it between records. */
static inline void sink_pause(Sink *sink) {
    enum { FLUSH_BYTES = 256 << 10 };
    if (UNLIKELY(sink->text.size >= FLUSH_BYTES)) sink_flush(sink);
}

/* Nanoseconds, which are not negative, in a unit of `unit_ns`, which is a power of ten. Exact. */
static inline void sink_add_time(Sink *sink, uint64_t ns, uint32_t unit_ns) {
    text_add_uint(&sink->text, ns / unit_ns);
    uint32_t rest = (uint32_t)(ns % unit_ns);
    if (rest) text_add_char(&sink->text, '.');
    for (; rest; rest = rest * 10 % unit_ns) text_add_char(&sink->text, (char)('0' + rest * 10 / unit_ns));
}
