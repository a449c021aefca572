/* Which of the operands of `weft diff` are the runs before, and which those after. */
#pragma once

#include "load/request.h"

/* Leaves a path for each run in `load`, those before first, and gives their number. */
Status diff_sides_find(Arena *arena, LoadRequest *load, size_t *before_count, Error *error);
