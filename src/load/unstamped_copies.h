/* Conversions that have no stamp, but name their original all the same: a .weft file by its table of sources, and a
 * speedscope file by its `exporter` and `name`. */
#pragma once

#include "load/inputs.h"

/* As duplicates_drop(), for those files. One that is older than its original may be of an earlier run, and is kept. */
void unstamped_copies_drop(Arena *scratch, InputVec *inputs, size_t first);
