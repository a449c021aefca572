#include "base/sort.h"

#include <math.h>

#include "base/heap.h"
#include "base/pipeline.h"
#include "base/vec.h"

enum { MOST_RANKS = 16 };

static inline int64_t key_at(SortKeys keys, size_t index) {
    return *(const int64_t *)(const void *)((const char *)keys.first + index * keys.stride);
}

bool sort_is_sorted(SortKeys keys) {
    for (uint32_t i = 1; i < keys.count; i++)
        if (key_at(keys, i) < key_at(keys, i - 1)) return false;
    return true;
}

/* A run's rank is its next item, and its tag its end. The heap is touched only when the lead passes to another. */
static void merge_runs(SortKeys keys, HeapItem *heap, size_t count, uint32_t *order) {
    heap_order(heap, count);
    while (count > 0) {
        HeapItem lead = heap[0], rival = {INT64_MAX, NONE};
        if (count > 1) rival = heap[count > 2 && heap_item_precedes(heap[2], heap[1]) ? 2 : 1];
        do {
            *order++ = lead.rank++;
            if (lead.rank == lead.tag) break;
            lead.key = key_at(keys, lead.rank);
        } while (heap_item_precedes(lead, rival));
        if (lead.rank == lead.tag) lead = heap[--count];
        heap_sink(heap, count, 0, lead);
    }
}

enum { FEW_ITEMS = 32, DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, MANY_ITEMS = 1 << 17 };

static inline unsigned bits_in(uint64_t value) { return value ? 64 - (unsigned)__builtin_clzll(value) : 0; }

static void words_insert(uint64_t *words, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t word = words[i];
        size_t at = i;
        for (; at > 0 && words[at - 1] > word; at--) words[at] = words[at - 1];
        words[at] = word;
    }
}

/* Moves the words to `to`, in order of their highest bits that differ. Fills `ends`, and returns how many it has. */
static size_t words_scatter(const uint64_t *from, uint64_t *to, size_t count, uint32_t *ends) {
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < count; i++) least = MIN(least, from[i]), most = MAX(most, from[i]);
    unsigned bits = MIN(bits_in(count), DIGIT_BITS), shift = MAX(bits_in(most - least), bits) - bits;
    size_t digits = ((most - least) >> shift) + 1;
    memset(ends, 0, (digits + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++) ends[((from[i] - least) >> shift) + 1]++;
    for (size_t digit = 1; digit < digits; digit++) ends[digit] += ends[digit - 1];
    for (size_t i = 0; i < count; i++) to[ends[(from[i] - least) >> shift]++] = from[i];
    return digits;
}

/* The words are distinct. Each level takes at least five of their bits. */
static void words_sort(uint64_t *words, uint64_t *spare, size_t count) {
    if (count > FEW_ITEMS) {
        uint32_t ends[DIGITS + 1];
        size_t digits = words_scatter(words, spare, count, ends);
        for (size_t digit = 0, start = 0; digit < digits; start = ends[digit++])
            if (ends[digit] - start > FEW_ITEMS) words_sort(spare + start, words + start, ends[digit] - start);
        memcpy(words, spare, count * sizeof *words);
    }
    words_insert(words, count);
}

/* A key and its index go into one word, and the words are dealt into piles that fit in a core's cache. */
enum { PARTS = 4 };

typedef struct {
    SortKeys keys;
    int64_t leasts[PARTS], mosts[PARTS];
    unsigned index_bits, bucket_shift, dropped_bits; /* the last: of the key's low end, for which there is no room */
    uint32_t (*ends)[DIGITS];                        /* by part and pile */
    uint64_t *words;
    uint32_t *order;
} Buckets;

static inline size_t part_start(const Buckets *buckets, size_t part) { return buckets->keys.count * part / PARTS; }
static inline uint64_t rise_at(const Buckets *buckets, size_t i) {
    return (uint64_t)key_at(buckets->keys, i) - (uint64_t)buckets->leasts[0];
}

static void part_bound(void *context, size_t part) {
    Buckets *buckets = context;
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t i = part_start(buckets, part), end = part_start(buckets, part + 1); i < end; i++)
        least = MIN(least, key_at(buckets->keys, i)), most = MAX(most, key_at(buckets->keys, i));
    buckets->leasts[part] = least;
    buckets->mosts[part] = most;
}

static void part_count(void *context, size_t part) {
    const Buckets buckets = *(Buckets *)context;
    for (size_t i = part_start(&buckets, part), end = part_start(&buckets, part + 1); i < end; i++)
        buckets.ends[part][rise_at(&buckets, i) >> buckets.bucket_shift]++;
}

static void part_scatter(void *context, size_t part) {
    const Buckets buckets = *(Buckets *)context;
    uint64_t in_bucket = ((uint64_t)1 << buckets.bucket_shift) - 1;
    for (size_t i = part_start(&buckets, part), end = part_start(&buckets, part + 1); i < end; i++) {
        uint64_t rise = rise_at(&buckets, i);
        buckets.words[buckets.ends[part][rise >> buckets.bucket_shift]++] =
            (rise & in_bucket) >> buckets.dropped_bits << buckets.index_bits | i;
    }
}

static void bucket_sort(const void *context, Worker *worker, size_t bucket) {
    const Buckets *buckets = context;
    size_t first = bucket ? buckets->ends[PARTS - 1][bucket - 1] : 0, count = buckets->ends[PARTS - 1][bucket] - first;
    uint64_t *words = buckets->words + first, index_mask = ((uint64_t)1 << buckets->index_bits) - 1,
             *spare = *(uint64_t **)worker->state =
                 arena_resize(worker->arena, *(uint64_t **)worker->state, count, sizeof *spare);
    words_sort(words, spare, count);
    for (size_t start = 0, end; buckets->dropped_bits && start < count; start = end) {
        for (end = start + 1; end < count && (words[end] ^ words[start]) <= index_mask;) end++;
        for (size_t i = start; i < end && end - start > 1; i++)
            words[i] =
                rise_at(buckets, words[i] & index_mask) << (64 - buckets->dropped_bits) | (words[i] & index_mask);
        words_sort(words + start, spare, end - start);
    }
    for (size_t i = 0; i < count; i++) buckets->order[first + i] = (uint32_t)(words[i] & index_mask);
}

static void sort_radix(Arena *scratch, unsigned jobs, SortKeys keys, uint32_t *order) {
    Arena *arena = arena_new(scratch);
    Buckets buckets = {keys, .index_bits = bits_in(keys.count), .ends = arena_alloc(arena, PARTS, sizeof *buckets.ends),
                       arena_resize(arena, NULL, keys.count, sizeof *buckets.words), order};
    if (keys.count < MANY_ITEMS) jobs = 1;
    pipeline_each(arena, jobs, PARTS, part_bound, &buckets);
    for (size_t part = 1; part < PARTS; part++)
        buckets.leasts[0] = MIN(buckets.leasts[0], buckets.leasts[part]),
        buckets.mosts[0] = MAX(buckets.mosts[0], buckets.mosts[part]);
    unsigned bits = bits_in((uint64_t)buckets.mosts[0] - (uint64_t)buckets.leasts[0]);
    buckets.bucket_shift = MAX(bits, DIGIT_BITS) - DIGIT_BITS;
    buckets.dropped_bits = MAX(buckets.bucket_shift + buckets.index_bits, 64) - 64;
    pipeline_each(arena, jobs, PARTS, part_count, &buckets);
    for (uint32_t bucket = 0, start = 0; bucket < DIGITS; bucket++)
        for (size_t part = 0; part < PARTS; part++) {
            uint32_t size = buckets.ends[part][bucket];
            buckets.ends[part][bucket] = start;
            start += size;
        }
    pipeline_each(arena, jobs, PARTS, part_scatter, &buckets);
    pipeline_run(arena, &(Pipeline){DIGITS, jobs, sizeof(uint64_t *), &buckets, bucket_sort});
    arena_free(arena);
}

typedef struct {
    SortKeys keys;
    HeapItem *runs[2];
    size_t counts[2];
    uint32_t *orders[2];
} MergeHalves;

static void half_merge(void *context, size_t half) {
    const MergeHalves *halves = context;
    merge_runs(halves->keys, halves->runs[half], halves->counts[half], halves->orders[half]);
}

/* Cuts each run at one key, and merges the earlier parts beside the later ones. */
static void merge_runs_on(Arena *scratch, unsigned jobs, SortKeys keys, HeapItem *runs, size_t count, uint32_t *order) {
    int64_t pivot = key_at(keys, keys.count / 2);
    MergeHalves halves = {keys, {runs, arena_resize(scratch, NULL, count, sizeof *runs)}, {0}, {order, order}};
    for (size_t i = 0; i < count; i++) {
        HeapItem run = runs[i];
        uint32_t cut = run.rank;
        for (uint32_t high = run.tag; cut < high;) {
            uint32_t middle = cut + (high - cut) / 2;
            if (key_at(keys, middle) < pivot)
                cut = middle + 1;
            else
                high = middle;
        }
        if (cut > run.rank) runs[halves.counts[0]++] = (HeapItem){run.key, run.rank, cut};
        if (cut < run.tag) halves.runs[1][halves.counts[1]++] = (HeapItem){key_at(keys, cut), cut, run.tag};
        halves.orders[1] += cut - run.rank;
    }
    pipeline_each(scratch, jobs, 2, half_merge, &halves);
    arena_release(scratch, halves.runs[1]);
}

void sort_order_on(Arena *scratch, unsigned jobs, SortKeys keys, uint32_t *order) {
    VEC(HeapItem) runs = {0};
    size_t most_runs = keys.count / 64 + 256;
    for (uint32_t start = 0, end; start < keys.count && runs.count <= most_runs; start = end) {
        for (end = start + 1; end < keys.count && key_at(keys, end) >= key_at(keys, end - 1);) end++;
        *VEC_ADD(scratch, &runs) = (HeapItem){key_at(keys, start), start, end};
    }
    if (runs.count <= most_runs && jobs != 1 && keys.count >= MANY_ITEMS)
        merge_runs_on(scratch, jobs, keys, runs.at, runs.count, order);
    else if (runs.count <= most_runs)
        merge_runs(keys, runs.at, runs.count, order);
    else
        sort_radix(scratch, jobs, keys, order);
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

typedef struct {
    char *records, *copy;
    size_t size;
    const uint32_t *order;
} RecordGather;

static void records_copy(void *context, size_t start, size_t end) {
    const RecordGather *all = context;
    memcpy(all->copy + start * all->size, all->records + start * all->size, (end - start) * all->size);
}

static void records_gather(void *context, size_t start, size_t end) {
    const RecordGather all = *(RecordGather *)context;
    for (size_t i = start; i < end; i++)
        memcpy(all.records + i * all.size, all.copy + all.order[i] * all.size, all.size);
}

void sort_records_on(Arena *scratch, unsigned jobs, void *records, size_t count, size_t size) {
    if (sort_is_sorted((SortKeys){records, size, (uint32_t)count})) return;
    if (count == 2) { /* the commonest of all that are out of order */
        for (char *at = records, *end = at + size, first; at < end; at++) first = *at, *at = at[size], at[size] = first;
        return;
    }
    Arena *arena = arena_new(scratch);
    uint32_t *order = ARENA_ARRAY(arena, uint32_t, count);
    sort_order_on(arena, jobs, (SortKeys){records, size, (uint32_t)count}, order);
    RecordGather all = {records, arena_resize(arena, NULL, count, size), size, order};
    pipeline_ranges(arena, jobs, count, records_copy, &all);
    pipeline_ranges(arena, jobs, count, records_gather, &all);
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
    int shift = MAX(64 - DIGIT_BITS - __builtin_clzll((uint64_t)(most - least) | 1), 0);
    uint32_t sizes[DIGITS] = {0};
    bool wanted[DIGITS] = {0};
    for (size_t i = 0; i < count; i++) sizes[(uint64_t)(values[i] - least) >> shift]++;
    size_t kept = 0, *olds = memcpy((size_t[MOST_RANKS]){0}, ranks, rank_count * sizeof *ranks);
    for (size_t digit = 0, before = 0; digit < DIGITS; before += sizes[digit++]) {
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
    for (size_t before = SIZE_MAX; kept > DIGITS && kept < before / 2;)
        kept = ranks_narrow(values, before = kept, ranks, 2 * percent_count);
    sort_ints(scratch, values, kept);
    for (size_t i = 0; i < percent_count; i++)
        results[i] = position_value(position_of(count, percents[i]), values[ranks[2 * i]], values[ranks[2 * i + 1]]);
}
