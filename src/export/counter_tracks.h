/* All that a timeline can draw as a line: counters, hardware counters, the .NET heap and its thread pool. */
#pragma once

#include "export/export.h"

typedef struct {
    int64_t ts;
    double value; /* finite; it holds until the next */
} CounterPoint;

typedef struct {
    uint32_t upid; /* NONE for the machine's */
    Str name;
    VEC(CounterPoint) points; /* in time order */
    int64_t end_ts;           /* of the last reading, if that is of an interval */
    uint32_t utid;            /* NONE unless it is a thread's counter */
    uint32_t same_names;      /* how many earlier ones of its process have its name */
} CounterTrack;

typedef VEC(CounterTrack) CounterTrackVec;

CounterTrackVec counter_tracks_find(Export *export);
