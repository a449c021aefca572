/* For the few small documents that jansson reads whole. */
#pragma once

#include <jansson.h>

#include "base/arena.h"

static inline void json_tree_release(void *root) { json_decref(root); }

/* Where to put a document, so that it is released with the arena. */
static inline void **json_tree_hold(Arena *arena) { return arena_defer(arena, json_tree_release); }
