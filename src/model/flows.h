/* Arrows. The points with one id are joined in time order, from each that leaves to the next ones that arrive. A point
 * names its slice, or else a track on which it is sought once slices are nested; the two kinds are never joined.
 * One with neither is dropped. */
#pragma once

#include "model/slices.h"

enum {
    FLOW_ARRIVES = 1,
    FLOW_LEAVES = 2,
    FLOW_ENDS = 4,    /* nothing later arrives from before it */
    FLOW_AT_NEXT = 8, /* on a track: it belongs to the next slice to begin, and not to the one around it */
};

/* In any order. Ids are those of the slice's or the track's source. */
static inline void flows_add(SliceBuilder *builder, FlowPoint point) {
    *VEC_ADD(builder->arena, &builder->flow_points) = point;
}

/* Before slices are put in order, and after. */
void flows_link_slices(SliceBuilder *builder);
void flows_link_times(SliceBuilder *builder);
