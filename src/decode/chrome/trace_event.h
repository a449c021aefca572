/* The phases of Chrome's trace events, which come as JSON and inside Perfetto's protobuf. */
#pragma once

#include "model/edges.h"

typedef struct {
    char phase;
    char scope;           /* of an instant: `t`, `p` or `g` */
    int64_t ts, dur;      /* the latter may be NULL_INT */
    uint32_t upid, track; /* the track is its thread's */
    SliceLabel label;
    uint64_t id, bind_id;
    bool id_is_local;
    uint8_t flow_roles;         /* for `bind_id` */
    bool binds_to_enclosing;    /* the end of a flow */
    uint32_t flow_slice_plus_1; /* the slice of a flow event, if the reader knows it */
} TraceEvent;

/* Returns the slice that it begins on a thread, or NONE. */
uint32_t trace_event_take(SliceBuilder *builder, const TraceEvent *event);

/* The track of a thread's own slices. */
uint32_t trace_event_track(SliceBuilder *builder, uint32_t utid);

static inline uint64_t id_combine(uint64_t a, uint64_t b) { return ((a ^ a >> 32) * 0x9e3779b97f4a7c15u) ^ b; }
