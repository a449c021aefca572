/* The `frame` table. */
#pragma once

#include "model/trace.h"

typedef struct {
    int64_t ts, dur; /* NULL_INT for the length of its slice, which may still be open */
    int64_t number;
    FrameKind kind;
    uint32_t upid, utid, slice; /* the last two may be NONE */
} Frame;

void frames_add(Trace *trace, Frame frame);

/* Once slices are finished. If `slice_name` is not NULL, the outermost slices that match that pattern become
 * the only engine frames; an instant then lasts until the next one. Fails if there is none. */
Status frames_finish(Trace *trace, const char *slice_name, Error *error);
