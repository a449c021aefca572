/* Stable sorting by a 64-bit key. Trace data is mostly a few sorted runs, which are merged at close to copying speed;
 * anything else takes a radix sort. Both are linear in practice, and no input makes them quadratic. */
#pragma once

#include "base/arena.h"

/* The keys of `count` items: the first at `first`, each `stride` bytes after the last. */
typedef struct {
    const int64_t *first;
    size_t stride;
    uint32_t count;
} SortKeys;

static inline SortKeys sort_keys(const int64_t *keys, size_t count) {
    return (SortKeys){keys, sizeof *keys, (uint32_t)count};
}

bool sort_is_sorted(SortKeys keys);

/* Fills `order` with the items' indexes, smallest key first and ties in their first order. */
void sort_order_on(Arena *scratch, unsigned jobs, SortKeys keys, uint32_t *order);

static inline void sort_order(Arena *scratch, SortKeys keys, uint32_t *order) {
    sort_order_on(scratch, 1, keys, order);
}

/* Sorts `items`, which are indexes into `keys`, keeping their order on ties. Sort by the last key first for several. */
void sort_indexes(Arena *scratch, const int64_t *keys, uint32_t *items, size_t count);

/* Sorts structs of `size` bytes that start with their key. */
void sort_records_on(Arena *scratch, unsigned jobs, void *records, size_t count, size_t size);

static inline void sort_records(Arena *scratch, void *records, size_t count, size_t size) {
    sort_records_on(scratch, 1, records, count, size);
}

void sort_ints(Arena *scratch, int64_t *values, size_t count);

/* Rows put together by a small key: those of key `k` are `rows[starts[k]]` up to `rows[starts[k + 1]]`. */
typedef struct {
    uint32_t *rows, *starts;
} Groups;

/* Of `count` rows, which are those from 0 if `rows` is NULL, in their order. One whose key is NONE is left out. */
Groups groups_of(Arena *arena, const uint32_t *keys, const uint32_t *rows, size_t count, size_t key_count);

/* The first position in ascending `values` that holds `value` or more. */
size_t sort_lower_bound(const int64_t *values, size_t count, int64_t value);

/* The same, and quicker if the answer is `guess` or the next. */
static inline size_t sort_lower_bound_near(const int64_t *values, size_t count, int64_t value, size_t guess) {
    guess += guess < count && values[guess] < value;
    bool is_right =
        guess <= count && (guess == count || values[guess] >= value) && (guess == 0 || values[guess - 1] < value);
    return is_right ? guess : sort_lower_bound(values, count, value);
}

/* The percentile (0 to 100) of ascending values, interpolated between the two nearest and rounded. `count` > 0. */
int64_t sort_percentile(const int64_t *values, size_t count, double percent);

/* Finds percentiles of values in any order, which it overwrites, in linear time. It takes at most 8 `percents`. */
void select_percentiles(Arena *scratch, int64_t *values, size_t count, const double *percents, size_t percent_count,
                        int64_t *results);
