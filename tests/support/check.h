/* cmocka, an arena for each test, and seeded random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/arena.h"

static inline int arena_set_up(void **arena) {
    *arena = arena_new(NULL);
    return 0;
}

static inline int arena_tear_down(void **arena) {
    arena_free(*arena);
    return 0;
}

/* `*state` is the test's arena. */
#define TEST(name) cmocka_unit_test_setup_teardown(name, arena_set_up, arena_tear_down)

static inline uint64_t random_next(uint64_t *seed) {
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (*seed ^ *seed >> 29) * 0xbf58476d1ce4e5b9u >> 1;
}

static inline uint32_t random_below(uint64_t *seed, uint64_t bound) {
    return (uint32_t)((random_next(seed) >> 16) % bound);
}
