#include "symbols/range_list.h"

#include <inttypes.h>

#include "base/sort.h"

/* How many overlapping ranges a lookup weighs. Only made-up input has more at one address. */
enum { MOST_CANDIDATES = 4096 };

void range_list_add(Arena *arena, CodeRangeList *ranges, CodeRange range) {
    if (range.start < range.end) *VEC_ADD(arena, &ranges->items) = range;
}

void range_list_finish(Arena *arena, CodeRangeList *ranges) {
    size_t count = ranges->items.count;
    const CodeRange *items = ranges->items.at;
    int64_t *keys = ARENA_ARRAY(arena, int64_t, count);
    ranges->order = ARENA_ARRAY(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) keys[i] = (int64_t)(items[i].start ^ (uint64_t)1 << 63);
    sort_order(arena, sort_keys(keys, count), ranges->order);
    for (size_t i = 0; i < count; i++) keys[i] = items[i].upid;
    sort_indexes(arena, keys, ranges->order, count);
    ranges->reach = (uint64_t *)keys;
    for (size_t i = 0; i < count; i++) {
        const CodeRange *range = &items[ranges->order[i]];
        bool follows = i > 0 && items[ranges->order[i - 1]].upid == range->upid;
        ranges->reach[i] = follows ? MAX(ranges->reach[i - 1], range->end) : range->end;
    }
}

/* Best is the latest range announced by `ts`; then the first that is known to have held until after it; then the
 * nearest in time. */
static bool range_is_better(const CodeRange *a, const CodeRange *b, int64_t ts) {
    int rank_a = a->until ? a->ts >= ts : 2 * (a->ts <= ts), rank_b = b->until ? b->ts >= ts : 2 * (b->ts <= ts);
    return rank_a != rank_b ? rank_a > rank_b : imaxabs(a->ts - ts) < imaxabs(b->ts - ts);
}

CodeRange *range_list_find(const CodeRangeList *ranges, uint32_t upid, int64_t ts, uint64_t address, bool *varies) {
    size_t after = 0;
    for (size_t high = ranges->items.count; after < high;) {
        size_t middle = after + (high - after) / 2;
        const CodeRange *range = &ranges->items.at[ranges->order[middle]];
        if (range->upid < upid || (range->upid == upid && range->start <= address))
            after = middle + 1;
        else
            high = middle;
    }
    CodeRange *best = NULL;
    unsigned found[2] = {0};
    for (size_t i = after; i-- > 0 && after - i <= MOST_CANDIDATES && ranges->reach[i] > address;) {
        CodeRange *range = &ranges->items.at[ranges->order[i]];
        if (range->upid != upid) break;
        if (range->end <= address) continue;
        /* One load and one unload or rundown are the same code, announced twice. */
        *varies |= ++found[range->until] > 1 || (best && best->start != range->start);
        if (!best || range_is_better(range, best, ts)) best = range;
    }
    return best;
}
