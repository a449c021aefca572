#include "analysis/tally.h"

#include "base/sort.h"

Group *tally_add_group(Tally *tally, uint64_t key, uint32_t row) {
    *map_at(&tally->indexes, 0, key) = (uint32_t)tally->groups.count;
    Group *group = VEC_ADD(tally->indexes.arena, &tally->groups);
    *group = (Group){key, 0, 0, NULL_INT, NULL_INT, row, {NULL_INT, NULL_INT, NULL_INT, NULL_INT}};
    return group;
}

void tally_merge(Tally *tally, uint64_t key, const Group *other) {
    uint32_t index = map_get(&tally->indexes, 0, key);
    Group *group = index == NONE ? tally_add_group(tally, key, other->max_row) : &tally->groups.at[index];
    group->count += other->count;
    group->summed += other->summed;
    int_accumulate(&group->sum, other->sum);
    if (other->max > group->max) group->max = other->max, group->max_row = other->max_row;
    for (size_t i = 0; i < TALLY_EXTRA_COUNT; i++) int_accumulate(&group->extra[i], other->extra[i]);
    tally->count += other->count;
    tally->sum += int_or(other->sum, 0);
}

void tally_sort(Tally *tally, TallyOrder by) {
    size_t count = tally->groups.count;
    Arena *scratch = arena_new(tally->indexes.arena);
    int64_t *keys = ARENA_ARRAY(scratch, int64_t, count);
    uint32_t *order = ARENA_ARRAY(scratch, uint32_t, count);
    Group *groups = ARENA_ARRAY(scratch, Group, count);
    for (size_t i = 0; i < count; i++) {
        groups[i] = tally->groups.at[i];
        keys[i] = by == TALLY_BY_KEY ? (int64_t)groups[i].key : ~(by == TALLY_BY_SUM ? groups[i].sum : groups[i].count);
    }
    sort_order(scratch, sort_keys(keys, count), order);
    for (size_t i = 0; i < count; i++) tally->groups.at[i] = groups[order[i]];
    arena_free(scratch);
}

void rows_sort_descending(Arena *scratch, IndexVec *rows, const int64_t *amounts) {
    Arena *arena = arena_new(scratch);
    int64_t *keys = ARENA_ARRAY(arena, int64_t, rows->count);
    uint32_t *order = ARENA_ARRAY(arena, uint32_t, rows->count);
    for (size_t i = 0; i < rows->count; i++) keys[i] = ~amounts[rows->at[i]];
    sort_order(arena, sort_keys(keys, rows->count), order);
    for (size_t i = 0; i < rows->count; i++) order[i] = rows->at[order[i]];
    for (size_t i = 0; i < rows->count; i++) rows->at[i] = order[i];
    arena_free(arena);
}

IndexVec order_descending(Arena *arena, const int64_t *amounts, size_t count) {
    IndexVec order = {0};
    for (uint32_t i = 0; i < count; i++) *VEC_ADD(arena, &order) = i;
    rows_sort_descending(arena, &order, amounts);
    return order;
}

int64_t percentile_of(IntVec sorted, double percent) {
    return sorted.count ? sort_percentile(sorted.at, sorted.count, percent) : NULL_INT;
}
