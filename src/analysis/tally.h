/* Counts and sums by key. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "model/value.h"

enum { TALLY_EXTRA_COUNT = 4 };

typedef struct {
    uint64_t key;
    int64_t count, summed;            /* rows, and those of them with an amount */
    int64_t sum, max;                 /* of the amounts; NULL_INT if all were NULL */
    uint32_t max_row;                 /* the first row with the greatest amount */
    int64_t extra[TALLY_EXTRA_COUNT]; /* for the caller; NULL_INT at first */
} Group;

typedef struct {
    Map indexes;
    VEC(Group) groups;  /* in order of first sight, until sorted */
    int64_t count, sum; /* over all groups */
    uint32_t last;      /* the group that was last found */
} Tally;

static inline Tally tally_new(Arena *arena) { return (Tally){.indexes.arena = arena}; }

Group *tally_add_group(Tally *tally, uint64_t key, uint32_t row);

/* The group holds until the next call. */
static inline Group *tally_add(Tally *tally, uint64_t key, int64_t amount, uint32_t row) {
    bool is_same = tally->last < tally->groups.count && tally->groups.at[tally->last].key == key;
    uint32_t index = tally->last = is_same ? tally->last : map_get(&tally->indexes, 0, key);
    Group *group = index == NONE ? tally_add_group(tally, key, row) : &tally->groups.at[index];
    group->count++;
    tally->count++;
    if (amount == NULL_INT) return group;
    int_accumulate(&group->sum, amount);
    group->summed++;
    tally->sum += amount;
    if (amount > group->max) group->max = amount, group->max_row = row;
    return group;
}

/* Over the rows that had an amount. */
static inline Value group_mean(const Group *group) {
    return group->summed ? value_int(group->sum / group->summed) : value_null();
}

/* Adds a group of another tally under a new key. */
void tally_merge(Tally *tally, uint64_t key, const Group *other);

typedef enum { TALLY_BY_SUM, TALLY_BY_COUNT, TALLY_BY_KEY } TallyOrder;

/* Greatest sum or count first, or least key first; ties as they were. Nothing can be added afterwards. */
void tally_sort(Tally *tally, TallyOrder order);

#define TALLY_EACH(group, tally) VEC_EACH(const Group, group, (tally).groups)

static inline uint32_t key_high(uint64_t key) { return (uint32_t)(key >> 32); }
static inline uint32_t key_low(uint64_t key) { return (uint32_t)key; }

/* Orders `rows` by `amounts[row]`, greatest first and NULL last. */
void rows_sort_descending(Arena *scratch, IndexVec *rows, const int64_t *amounts);

/* The numbers below `count`, in that order. */
IndexVec order_descending(Arena *arena, const int64_t *amounts, size_t count);

/* NULL_INT if there are no values. */
int64_t percentile_of(IntVec sorted, double percent);
