/* Finds a trace that is twice in a folder or an archive: as a link, a copy, or a conversion by Weft. Only files of
 * equal size, and those of a size that a stamp names, are read for it. */
#pragma once

#include "load/inputs.h"

/* Among the inputs from `first` on, takes the format off each duplicate and fills in its `same_as`. */
void duplicates_drop(Arena *arena, const LoadRequest *request, InputVec *inputs, size_t first);
