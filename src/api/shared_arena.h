/* An arena that is freed when the last of its holders, on any thread, lets go. */
#pragma once

#include <stdatomic.h>

#include "base/arena.h"

typedef struct {
    Arena *arena;
    atomic_size_t holders;
} SharedArena;

/* Takes over an arena with no parent, and has one holder. */
static inline SharedArena *shared_arena_of(Arena *arena) {
    SharedArena *shared = ARENA_NEW(arena, SharedArena);
    shared->arena = arena;
    atomic_init(&shared->holders, 1);
    return shared;
}

static inline SharedArena *shared_arena_hold(SharedArena *shared) {
    atomic_fetch_add(&shared->holders, 1);
    return shared;
}

static inline void shared_arena_release(void *untyped) {
    SharedArena *shared = untyped;
    if (atomic_fetch_sub(&shared->holders, 1) == 1) arena_free(shared->arena);
}
