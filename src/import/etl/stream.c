#include "import/etl/stream.h"

void stream_settle(Stream *stream, uint64_t last_ticks) {
    const Logfile *logfile = stream->logfile;
    uint64_t ticks = stream->record.ticks;
    Record next = {.ticks = ticks + logfile->zero_ticks};
    Bytes rest = stream->rest;
    bool has_next = rest.size > 0 && record_read(&rest, &next);
    next.ticks -= logfile->zero_ticks;
    /* A leap forward is believed unless the next record comes back from it: then it would drag the rest along. */
    bool leaps = has_next && next.ticks + logfile->hz < ticks && (!stream->started || next.ticks >= last_ticks);
    if (leaps || logfile_rules_out(logfile, ticks) || (stream->started && ticks < last_ticks)) {
        stream->record.ticks = stream->started || !leaps ? last_ticks : MIN(next.ticks, last_ticks);
        stream->clamped++;
    }
    stream->started = true;
}
