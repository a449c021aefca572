/* Begins and ends that may come in any order. While a track's pair up as they come, nothing is kept. Once they do not,
 * the track is tangled: all its edges are then put in time order when the slices are finished, and paired anew. */
#pragma once

#include "model/slices.h"

/* Returns the slice's row. */
uint32_t edges_begin(SliceBuilder *builder, uint32_t track, int64_t ts, SliceLabel label);

/* As slices_end(). `arg_set` may be NONE. */
void edges_end(SliceBuilder *builder, uint32_t track, int64_t ts, Str name, uint32_t arg_set);

static inline uint32_t edges_instant(SliceBuilder *builder, uint32_t track, int64_t ts, SliceLabel label) {
    const TrackState *state = &builder->tracks.at[track];
    if (state->is_loose || state->is_unordered || ts < state->end_ts)
        return slices_complete(builder, track, ts, 0, label);
    uint32_t slice = edges_begin(builder, track, ts, label);
    edges_end(builder, track, ts, STR_NULL, NONE);
    return slice;
}

void edges_finish(SliceBuilder *builder);
