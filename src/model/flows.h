/* Arrows. The points with one id are joined in time order, from each that leaves to the next ones that arrive. An end
 * that comes before any start belongs to the next start, if that has no end of its own. A point
 * names only its slice, or else a track; the two kinds are never joined. On a track, a point with no slice gets the one
 * that began last of those around it. A point that finds no slice is dropped. The arrow to a step at the end of a
 * slice is turned round if that slice began first. */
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

/* Before slices are put in order; when each row `order[i]` is moved to `i`; and after they are nested. */
void flows_link_slices(SliceBuilder *builder);
void flows_follow_slices(SliceBuilder *builder, const uint32_t *order);
void flows_link_times(SliceBuilder *builder);
