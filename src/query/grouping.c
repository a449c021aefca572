#include "query/grouping.h"

#include <stdlib.h>

#include "base/sort.h"

typedef struct {
    Bytes text;
    uint32_t raw;
} Word;

static int words_compare(const void *first, const void *second) {
    Bytes a = ((const Word *)first)->text, b = ((const Word *)second)->text;
    int order = memcmp(a.at, b.at, MIN(a.size, b.size));
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static uint32_t *ranks_build(const Scanner *scanner, const Column *column) {
    bool is_label = column->decl->store == STORE_ENUM;
    uint32_t *ranks = ARENA_ARRAY(scanner->arena, uint32_t, is_label ? NULL_U8 : strings_count(column->strings));
    VEC(Word) words = {0};
    for (uint32_t row = 0; row < scanner->table->count; row++) {
        int64_t raw = column_raw(column, row);
        if (raw == NULL_INT || ranks[raw]) continue;
        ranks[raw] = 1;
        *VEC_ADD(scanner->arena, &words) = (Word){
            is_label ? bytes_of(column->decl->labels[raw]) : strings_bytes(column->strings, (Str)raw), (uint32_t)raw};
    }
    if (words.at) qsort(words.at, words.count, sizeof *words.at, words_compare);
    for (uint32_t i = 0; i < words.count; i++) ranks[words.at[i].raw] = i + 1;
    arena_release(scanner->arena, words.at);
    return ranks;
}

/* NULL for a column of numbers. */
static const uint32_t *ranks_of(const Scanner *scanner, uint32_t index) {
    const Column *column = &scanner->columns[index];
    uint32_t **ranks = &scanner->indexes[index].ranks;
    if (!*ranks && (column->decl->store == STORE_STR || column->decl->store == STORE_ENUM))
        *ranks = ranks_build(scanner, column);
    return *ranks;
}

static inline int64_t key_of(const Column *column, const uint32_t *ranks, uint32_t row) {
    int64_t raw = column_raw(column, row);
    return ranks && raw != NULL_INT ? ranks[raw] : raw;
}

/* Keys from a short range, as names and threads are, take a counting sort. False if they are not. */
static bool rows_scatter(Arena *scratch, const Column *column, const uint32_t *ranks, bool descends, IndexVec rows,
                         uint32_t *scattered) {
    enum { MOST_BUCKETS = 1 << 20 };
    uint32_t most = (uint32_t)MIN(rows.count, MOST_BUCKETS), *starts = ARENA_ARRAY(scratch, uint32_t, most + 2),
             *buckets = arena_resize(scratch, NULL, rows.count, sizeof *buckets);
    for (size_t i = 0; i < rows.count; i++) {
        int64_t key = key_of(column, ranks, rows.at[i]);
        if (key != NULL_INT && (uint64_t)key >= most) return false;
        uint32_t bucket = key == NULL_INT ? 0 : (uint32_t)key + 1;
        starts[(buckets[i] = descends ? most - bucket : bucket) + 1]++;
    }
    for (uint32_t bucket = 1; bucket <= most; bucket++) starts[bucket] += starts[bucket - 1];
    for (size_t i = 0; i < rows.count; i++) scattered[starts[buckets[i]]++] = rows.at[i];
    return true;
}

static void rows_sort(Arena *arena, const Scanner *scanner, GroupKey by, IndexVec *rows) {
    const Column *column = &scanner->columns[by.column];
    const uint32_t *ranks = ranks_of(scanner, by.column);
    uint32_t *sorted = arena_resize(arena, NULL, rows->count, sizeof *sorted);
    Arena *scratch = arena_new(arena);
    if (!rows_scatter(scratch, column, ranks, by.descends, *rows, sorted)) {
        int64_t *keys = arena_resize(scratch, NULL, rows->count, sizeof *keys);
        for (size_t i = 0; i < rows->count; i++) keys[i] = key_of(column, ranks, rows->at[i]) ^ -(int64_t)by.descends;
        sort_order(scratch, sort_keys(keys, rows->count), sorted);
        for (size_t i = 0; i < rows->count; i++) sorted[i] = rows->at[sorted[i]];
    }
    arena_free(scratch);
    arena_release(arena, rows->at);
    rows->at = sorted;
}

void scan_group(Scan *scan, Arena *arena, const GroupKey *keys, size_t key_count) {
    IndexVec rows = {arena_resize(arena, NULL, scan->end - scan->first, sizeof *rows.at)};
    for (uint32_t row; (row = scan_next(scan)) != NONE;) rows.at[rows.count++] = row;
    while (key_count > 0 && rows.count > 1) rows_sort(arena, scan->scanner, keys[--key_count], &rows);
    *scan = (Scan){scan->scanner, .end = (uint32_t)rows.count, .order = rows.at};
}
