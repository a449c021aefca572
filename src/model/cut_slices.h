/* Slices that the start or the end of a recording cuts: an end with nothing open before it, or a begin that is still
 * open at the last. They look the same as slices whose other event is missing, so their format and their number decide
 * whether they are repairs. */
#pragma once

#include "model/slices.h"

/* The counts of a source, to add to. Valid until the next call. */
SourceCuts *slices_cuts(SliceBuilder *builder, uint32_t source);

/* Notes the counts in `health`. slices_finish() calls it. */
void cut_slices_note(SliceBuilder *builder);
