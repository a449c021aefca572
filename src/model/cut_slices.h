/* Slices that the start or the end of a recording cuts: an end with nothing open before it, or a begin that is still
 * open at the last. They look like slices that lost an event. They count as damage in `health` only in a format
 * that should have none, or when there are too many. */
#pragma once

#include "model/slices.h"

/* The counts of a source, to add to. Valid until the next call. */
SourceCuts *slices_cuts(SliceBuilder *builder, uint32_t source);

/* Notes the counts in `health`. slices_finish() calls it. */
void cut_slices_note(SliceBuilder *builder);
