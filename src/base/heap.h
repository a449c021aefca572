/* The heap that merges sorted runs: its first item is the run whose next key is least. */
#pragma once

#include "base/bytes.h"

typedef struct {
    int64_t key;
    uint32_t rank; /* breaks ties */
    uint32_t tag;  /* for the caller */
} HeapItem;

static inline bool heap_item_precedes(HeapItem a, HeapItem b) {
    return a.key < b.key || (a.key == b.key && a.rank < b.rank);
}

/* Puts `lead` in place of the item at `at`. */
static inline void heap_sink(HeapItem *heap, size_t count, size_t at, HeapItem lead) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap_item_precedes(heap[child + 1], heap[child]);
        if (!heap_item_precedes(heap[child], lead)) break;
        heap[at] = heap[child];
    }
    heap[at] = lead;
}

/* There must be room after the first `count`. */
static inline void heap_push(HeapItem *heap, size_t count, HeapItem lead) {
    for (; count > 0 && heap_item_precedes(lead, heap[(count - 1) / 2]); count = (count - 1) / 2)
        heap[count] = heap[(count - 1) / 2];
    heap[count] = lead;
}

static inline void heap_order(HeapItem *heap, size_t count) {
    for (size_t i = count / 2; i-- > 0;) heap_sink(heap, count, i, heap[i]);
}
