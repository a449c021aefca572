/* Slices that belong to an operation and not to a thread. Those with one id nest. Each operation takes a free track of
 * the thread that began it, named for its first slice, so that there are only as many tracks as were under way at once.
 */
#pragma once

#include "model/slices.h"

/* In any order. An end closes only the slice that it names: in its own process, or else in the last to use the id. */
static inline void async_add(SliceBuilder *builder, AsyncEdge edge) {
    *VEC_ADD(builder->arena, &builder->async_edges) = edge;
}

void async_finish(SliceBuilder *builder);
