/* Growable arrays of any type, in an arena. A zeroed one is empty. Growth moves the items. */
#pragma once

#include "base/arena.h"

#define VEC(type) \
    struct { \
        type *at; \
        size_t count, capacity; \
    }

static inline __attribute__((returns_nonnull)) void *vec_grow(Arena *arena, void *at, size_t *capacity, size_t needed,
                                                              size_t item_size) {
    if (LIKELY(at && needed <= *capacity)) return at;
    size_t grown = MAX(needed, *capacity * 2 + 8);
    at = arena_resize(arena, at, grown, item_size);
    *capacity = grown;
    return at;
}

static inline __attribute__((returns_nonnull)) void *vec_extend(Arena *arena, void *at, size_t *count, size_t *capacity,
                                                                size_t needed, size_t item_size) {
    if (LIKELY(at && needed <= *count)) return at;
    at = vec_grow(arena, at, capacity, needed, item_size);
    memset((char *)at + *count * item_size, 0, (needed - *count) * item_size);
    *count = needed;
    return at;
}

#define VEC_RESERVE(arena, vec, needed) \
    ((vec)->at = vec_grow(arena, (vec)->at, &(vec)->capacity, needed, sizeof *(vec)->at))

/* Appends an item, not yet written, and gives its address. */
#define VEC_ADD(arena, vec) ((void)VEC_RESERVE(arena, vec, (vec)->count + 1), &(vec)->at[(vec)->count++])

/* The address of an item, after adding zeroed ones up to it if need be. */
#define VEC_AT(arena, vec, index) \
    ((vec)->at = \
         vec_extend(arena, (vec)->at, &(vec)->count, &(vec)->capacity, (size_t)(index) + 1, sizeof *(vec)->at), \
     &(vec)->at[index])

typedef VEC(uint32_t) IndexVec;
typedef VEC(int64_t) IntVec;

/* Loops with a pointer to each item. The vector must not grow meanwhile. */
#define VEC_EACH(Type, item, vec) for (Type *item = (vec).at; item && item < (vec).at + (vec).count; item++)
