/* Memory grouped by lifetime. An arena owns small allocations, growable blocks, child arenas and deferred clean-ups,
 * and frees them all at once. One thread uses an arena at a time. Allocation never fails: it raises (see status.h). */
#pragma once

#include "base/budget.h"

typedef struct Arena Arena;

/* `parent` may be NULL. A child may be freed before its parent. */
Arena *arena_new(Arena *parent) __attribute__((returns_nonnull));
void arena_free(Arena *arena);

/* One with no parent, which shares a budget with all below it. */
Arena *arena_new_budgeted(void) __attribute__((returns_nonnull));
/* One with no parent, for another thread, within the budget of one that outlives it. */
Arena *arena_new_beside(const Arena *other) __attribute__((returns_nonnull));
/* NULL if it has none. */
Budget *arena_budget(const Arena *arena);

/* Zeroed, and aligned for any type. */
void *arena_alloc(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

/* A copy of the bytes with a NUL after them. Not aligned. */
char *arena_copy(Arena *arena, Bytes bytes) __attribute__((returns_nonnull));

/* Makes (from NULL) or resizes a block that can be given back early. New bytes are not zeroed. Large blocks grow
 * without copying, and cost memory only where they have been written. */
void *arena_resize(Arena *arena, void *block, size_t count, size_t size) __attribute__((returns_nonnull));
void arena_release(Arena *arena, void *block);

/* A place for a handle that `close` is called on when the arena is freed, latest first, unless it is NULL by then.
 * Take the place before opening the handle, so that nothing can raise in between. */
void **arena_defer(Arena *arena, void (*close)(void *handle)) __attribute__((returns_nonnull));
