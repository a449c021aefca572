/* Ranges of addresses that may nest or overlap, each with a number. Add them all, finish the list, and then look up. */
#pragma once

#include "base/sort.h"
#include "base/vec.h"

typedef struct {
    int64_t start;
    uint64_t end, reach; /* the latter is the greatest end of this and all earlier ranges */
    uint32_t item;
} AddressRange;

typedef VEC(AddressRange) AddressRanges;

static inline void address_ranges_add(Arena *arena, AddressRanges *ranges, uint64_t start, uint64_t end,
                                      uint32_t item) {
    if (start < end && start <= INT64_MAX) *VEC_ADD(arena, ranges) = (AddressRange){(int64_t)start, end, .item = item};
}

static inline void address_ranges_finish(Arena *arena, AddressRanges *ranges) {
    sort_records(arena, ranges->at, ranges->count, sizeof *ranges->at);
    for (size_t i = 0; i < ranges->count; i++)
        ranges->at[i].reach = MAX(ranges->at[i].end, i ? ranges->at[i - 1].reach : 0);
}

/* Of the ranges that hold the address, returns the one with the greatest item, or NULL. */
static inline const AddressRange *address_ranges_find(const AddressRanges *ranges, uint64_t address) {
    enum { MOST_CANDIDATES = 1 << 16 };
    size_t after = 0;
    for (size_t high = ranges->count; after < high;) {
        size_t middle = after + (high - after) / 2;
        if ((uint64_t)ranges->at[middle].start <= address)
            after = middle + 1;
        else
            high = middle;
    }
    const AddressRange *best = NULL;
    for (size_t i = after; i-- > 0 && after - i <= MOST_CANDIDATES && ranges->at[i].reach > address;)
        if (ranges->at[i].end > address && (!best || ranges->at[i].item > best->item)) best = &ranges->at[i];
    return best;
}
