/* The heap that merges sorted runs: its first item is the run whose next key is least. */
#pragma once

#include "base/bytes.h"

typedef struct {
    int64_t key;
    uint32_t rank; /* breaks ties */
    uint32_t tag;  /* for the caller */
} Lead;

static inline bool lead_precedes(Lead a, Lead b) { return a.key < b.key || (a.key == b.key && a.rank < b.rank); }

/* Puts `lead` in place of the item at `at`. */
static inline void heap_sink(Lead *heap, size_t count, size_t at, Lead lead) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && lead_precedes(heap[child + 1], heap[child]);
        if (!lead_precedes(heap[child], lead)) break;
        heap[at] = heap[child];
    }
    heap[at] = lead;
}

/* There must be room after the first `count`. */
static inline void heap_push(Lead *heap, size_t count, Lead lead) {
    for (; count > 0 && lead_precedes(lead, heap[(count - 1) / 2]); count = (count - 1) / 2)
        heap[count] = heap[(count - 1) / 2];
    heap[count] = lead;
}

static inline void heap_order(Lead *heap, size_t count) {
    for (size_t i = count / 2; i-- > 0;) heap_sink(heap, count, i, heap[i]);
}
