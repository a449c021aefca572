/* Puts one whole trace into another, as if its sources had been read there. */
#pragma once

#include "model/locations.h"
#include "model/slices.h"

/* Is given each location that has no name and has a symbol file. `name` may be NULL. */
typedef struct {
    void *self;
    Location (*name)(void *self, Location location);
} LocationNamer;

/* `from` has all PARTS_READ, and its memory must last as long as the builder's trace. Its times are moved as a later
 * recording's would be. Tables are left to be sorted, and `trace_bounds` to be made. */
void trace_append(SliceBuilder *builder, const Trace *from, LocationNamer namer);
