/* The records of one buffer, with their times repaired, so that they are in order and plausible. */
#pragma once

#include "import/etl/logfile.h"
#include "import/etl/record.h"

typedef struct {
    Record record;
    Bytes rest;
    const Logfile *logfile;
    uint32_t clamped; /* how many times were moved */
    bool started;
} Stream;

static inline Stream stream_of(const Logfile *logfile, uint16_t file, const Buffer *buffer) {
    return (Stream){{.ticks = logfile->start_ticks, .cpu = buffer->cpu, .file = file}, buffer->body, logfile};
}

/* For a time that is not just after the last. */
void stream_settle(Stream *stream, uint64_t last_ticks);

/* False at the end, or at a record that makes no sense. */
static inline bool stream_next(Stream *stream) {
    enum { PREFETCH_BYTES = 512 };
    uint64_t last_ticks = stream->record.ticks;
    stream->record.ticks += stream->logfile->zero_ticks;
    if (stream->rest.size == 0 || !record_read(&stream->rest, &stream->record)) return false;
    __builtin_prefetch(stream->rest.at + MIN(stream->rest.size, PREFETCH_BYTES));
    stream->record.ticks -= stream->logfile->zero_ticks;
    if (UNLIKELY(stream->record.ticks - last_ticks > stream->logfile->hz || !stream->started))
        stream_settle(stream, last_ticks);
    return true;
}

/* Once it has ended: whether that was before its last record. */
static inline bool stream_is_damaged(const Stream *stream) {
    return stream->rest.size >= 4 && load_u32(stream->rest.at) != UINT32_MAX;
}
