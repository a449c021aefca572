#include "base/sort.h"

#include <math.h>

#include "base/heap.h"
#include "base/vec.h"

enum { RADIX_BITS = 11, RADIX = 1 << RADIX_BITS, MOST_RANKS = 16 };

typedef struct {
    uint64_t key;
    uint32_t index;
} Keyed;

static inline int64_t key_at(SortKeys keys, size_t index) {
    return *(const int64_t *)(const void *)((const char *)keys.first + index * keys.stride);
}

bool sort_is_sorted(SortKeys keys) {
    for (uint32_t i = 1; i < keys.count; i++)
        if (key_at(keys, i) < key_at(keys, i - 1)) return false;
    return true;
}

/* A run's rank is its next item, and its tag its end. The heap is touched only when the lead passes to another. */
static void merge_runs(SortKeys keys, Lead *heap, size_t count, uint32_t *order) {
    heap_order(heap, count);
    while (count > 0) {
        Lead lead = heap[0], rival = {INT64_MAX, NONE};
        if (count > 1) rival = heap[count > 2 && lead_precedes(heap[2], heap[1]) ? 2 : 1];
        do {
            *order++ = lead.rank++;
            if (lead.rank == lead.tag) break;
            lead.key = key_at(keys, lead.rank);
        } while (lead_precedes(lead, rival));
        if (lead.rank == lead.tag) lead = heap[--count];
        heap_sink(heap, count, 0, lead);
    }
}

static void sort_radix(Arena *scratch, SortKeys keys, uint32_t *order) {
    int64_t least = INT64_MAX;
    for (uint32_t i = 0; i < keys.count; i++) least = MIN(least, key_at(keys, i));
    Keyed *both = arena_resize(scratch, NULL, (size_t)keys.count * 2, sizeof *both), *from = both;
    Keyed *to = both + keys.count;
    uint64_t used_bits = 0;
    for (uint32_t i = 0; i < keys.count; i++) {
        from[i] = (Keyed){(uint64_t)key_at(keys, i) - (uint64_t)least, i};
        used_bits |= from[i].key;
    }
    for (unsigned shift = 0; shift < 64; shift += RADIX_BITS) {
        if ((used_bits >> shift) % RADIX == 0) continue;
        uint32_t starts[RADIX + 1] = {0};
        for (uint32_t i = 0; i < keys.count; i++) starts[(from[i].key >> shift) % RADIX + 1]++;
        for (unsigned digit = 1; digit < RADIX; digit++) starts[digit] += starts[digit - 1];
        for (uint32_t i = 0; i < keys.count; i++) to[starts[(from[i].key >> shift) % RADIX]++] = from[i];
        Keyed *sorted = to;
        to = from;
        from = sorted;
    }
    for (uint32_t i = 0; i < keys.count; i++) order[i] = from[i].index;
    arena_release(scratch, both);
}

void sort_order(Arena *scratch, SortKeys keys, uint32_t *order) {
    VEC(Lead) runs = {0};
    size_t most_runs = keys.count / 64 + 256;
    for (uint32_t start = 0, end; start < keys.count && runs.count <= most_runs; start = end) {
        for (end = start + 1; end < keys.count && key_at(keys, end) >= key_at(keys, end - 1);) end++;
        *VEC_ADD(scratch, &runs) = (Lead){key_at(keys, start), start, end};
    }
    if (runs.count <= most_runs)
        merge_runs(keys, runs.at, runs.count, order);
    else
        sort_radix(scratch, keys, order);
    arena_release(scratch, runs.at);
}

void sort_indexes(Arena *scratch, const int64_t *keys, uint32_t *items, size_t count) {
    Arena *arena = arena_new(scratch);
    int64_t *gathered = ARENA_ARRAY(arena, int64_t, count);
    uint32_t *order = ARENA_ARRAY(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) gathered[i] = keys[items[i]];
    sort_order(arena, sort_keys(gathered, count), order);
    for (size_t i = 0; i < count; i++) order[i] = items[order[i]];
    for (size_t i = 0; i < count; i++) items[i] = order[i];
    arena_free(arena);
}

void sort_records(Arena *scratch, void *records, size_t count, size_t size) {
    if (sort_is_sorted((SortKeys){records, size, (uint32_t)count})) return;
    Arena *arena = arena_new(scratch);
    char *copy = memcpy(arena_resize(arena, NULL, count, size), records, count * size);
    uint32_t *order = ARENA_ARRAY(arena, uint32_t, count);
    sort_order(arena, (SortKeys){records, size, (uint32_t)count}, order);
    for (size_t i = 0; i < count; i++) memcpy((char *)records + i * size, copy + order[i] * size, size);
    arena_free(arena);
}

void sort_ints(Arena *scratch, int64_t *values, size_t count) { sort_records(scratch, values, count, sizeof *values); }

Groups groups_of(Arena *arena, const uint32_t *keys, const uint32_t *rows, size_t count, size_t key_count) {
    Groups groups = {ARENA_ARRAY(arena, uint32_t, count), ARENA_ARRAY(arena, uint32_t, key_count + 2)};
    for (size_t i = 0; i < count; i++) {
        uint32_t key = keys[rows ? rows[i] : i];
        if (key != NONE) groups.starts[key + 2]++;
    }
    for (size_t key = 2; key < key_count + 2; key++) groups.starts[key] += groups.starts[key - 1];
    for (size_t i = 0; i < count; i++) {
        uint32_t row = rows ? rows[i] : (uint32_t)i;
        if (keys[row] != NONE) groups.rows[groups.starts[keys[row] + 1]++] = row;
    }
    return groups;
}

size_t sort_lower_bound(const int64_t *values, size_t count, int64_t value) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (values[middle] < value)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Where a percentile lies among ascending values. */
typedef struct {
    size_t below, above;
    double fraction;
} Position;

static Position position_of(size_t count, double percent) {
    double position = percent * (double)(count - 1) / 100;
    return (Position){(size_t)position, MIN((size_t)position + 1, count - 1), position - floor(position)};
}

static int64_t position_value(Position position, int64_t below, int64_t above) {
    return below + llround(position.fraction * (double)(above - below));
}

int64_t sort_percentile(const int64_t *values, size_t count, double percent) {
    Position position = position_of(count, percent);
    return position_value(position, values[position.below], values[position.above]);
}

/* Keeps only the values whose leading digit is that of some wanted rank, and renumbers the ranks. Returns how many. */
static size_t ranks_narrow(int64_t *values, size_t count, size_t *ranks, size_t rank_count) {
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 0; i < count; i++) least = MIN(least, values[i]), most = MAX(most, values[i]);
    int shift = MAX(64 - RADIX_BITS - __builtin_clzll((uint64_t)(most - least) | 1), 0);
    uint32_t sizes[RADIX] = {0};
    bool wanted[RADIX] = {0};
    for (size_t i = 0; i < count; i++) sizes[(uint64_t)(values[i] - least) >> shift]++;
    size_t kept = 0, *olds = memcpy((size_t[MOST_RANKS]){0}, ranks, rank_count * sizeof *ranks);
    for (size_t digit = 0, before = 0; digit < RADIX; before += sizes[digit++]) {
        for (size_t k = 0; k < rank_count; k++)
            if (olds[k] - before < sizes[digit]) wanted[digit] = true, ranks[k] = kept + olds[k] - before;
        kept += wanted[digit] ? sizes[digit] : 0;
    }
    kept = 0;
    for (size_t i = 0; i < count; i++) {
        values[kept] = values[i];
        kept += wanted[(uint64_t)(values[i] - least) >> shift];
    }
    return kept;
}

void select_percentiles(Arena *scratch, int64_t *values, size_t count, const double *percents, size_t percent_count,
                        int64_t *results) {
    size_t ranks[MOST_RANKS];
    for (size_t i = 0; i < percent_count; i++) {
        Position position = position_of(count, percents[i]);
        ranks[2 * i] = position.below;
        ranks[2 * i + 1] = position.above;
    }
    size_t kept = count;
    for (size_t before = SIZE_MAX; kept > RADIX && kept < before / 2;)
        kept = ranks_narrow(values, before = kept, ranks, 2 * percent_count);
    sort_ints(scratch, values, kept);
    for (size_t i = 0; i < percent_count; i++)
        results[i] = position_value(position_of(count, percents[i]), values[ranks[2 * i]], values[ranks[2 * i + 1]]);
}
