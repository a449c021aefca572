/* The variables of the environment. */
#pragma once

#include "base/arena.h"

/* Returns NULL if it is not set, or is empty. */
const char *environment_get(Arena *arena, const char *name);
