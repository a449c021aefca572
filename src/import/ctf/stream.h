/* From one event of a stream to the next. This is the hottest code of the reader. */
#pragma once

#include "import/ctf/reader.h"

void stream_rewind(Stream *stream);

/* Does all that stream_next() does, for what is rare: the end of a packet, a class not met before, damage. */
bool stream_next_slowly(Reader *reader, Stream *stream);

/* False at the end of the file. */
static inline bool stream_next(Reader *reader, Stream *stream) {
    BitWalk *walk = &stream->walk;
    const StreamKind *kind = stream->kind;
    uint64_t start = stream->event_at = walk->at, clock = stream->slots[SLOT_CLOCK];
    if (LIKELY(start < walk->end && header_read(&kind->header, walk))) {
        uint64_t id = stream->slots[SLOT_EVENT_CLASS];
        int64_t ts = kind_ts(kind, stream->slots[SLOT_CLOCK]);
        stream->class = id < kind->classes.count ? kind->classes.at[id] : NULL;
        if (LIKELY(stream->class && ts >= stream->floor_ts && ts <= stream->ceiling_ts &&
                   program_run(&stream->class->program, walk) && walk->at > start)) {
            stream->ts = stream->floor_ts = ts;
            return true;
        }
    }
    walk->at = start;
    stream->slots[SLOT_CLOCK] = clock;
    return stream_next_slowly(reader, stream);
}
