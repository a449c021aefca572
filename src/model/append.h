/* Puts one whole trace into another, as if its sources had been read there. */
#pragma once

#include "model/slices.h"

/* `from` has all PARTS_READ, and its memory must last as long as the builder's trace. Its times are moved as a later
 * recording's would be. Tables are left to be sorted, and `trace_bounds` to be made. */
void trace_append(SliceBuilder *builder, const Trace *from);
