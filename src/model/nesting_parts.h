/* Nests slices by their times on all cores, each of which takes a part of the time. */
#pragma once

#include "model/trace.h"

/* The slices are in order. Nests those of the tracks that are `pending`, and clears that mark unless a track has slices
 * that partly overlap. Returns whether any mark is left. */
bool nesting_in_parts(Arena *scratch, Trace *trace, bool *pending);
