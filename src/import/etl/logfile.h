/* The first record of a file: its machine, its clock and what was lost. */
#pragma once

#include "import/etl/buffer.h"
#include "model/value.h"

typedef struct {
    uint32_t buffer_bytes, buffers_written, events_lost, buffers_lost;
    uint32_t os_major, os_minor, os_build, cpu_count, pointer_size;
    bool circular, compressed;
    const char *clock;
    uint64_t hz;
    uint64_t zero_ticks;                     /* to take from every time, so that it fits in nanoseconds */
    uint64_t start_ticks, end_ticks;         /* less that; the end is 0 if it was not written */
    int64_t wall_ns, boot_ns, utc_offset_ns; /* NULL_INT if not known */
} Logfile;

/* Returns why it cannot be read, with what to try, or NULL. */
const char *logfile_read(Bytes file, Logfile *logfile);

static inline BufferWalk logfile_buffers(const Logfile *logfile, Bytes file) {
    return (BufferWalk){file, logfile->buffer_bytes};
}

/* Whether a time lies so far outside the recording that it cannot be true. */
static inline bool logfile_rules_out(const Logfile *logfile, uint64_t ticks) {
    enum { MOST_SECONDS_OUTSIDE = 7 * 24 * 3600 };
    uint64_t margin = MOST_SECONDS_OUTSIDE * logfile->hz;
    return ticks + margin < logfile->start_ticks || (logfile->end_ticks && ticks > logfile->end_ticks + margin);
}
