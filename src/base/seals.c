#include "base/seals.h"

#include <xxhash.h>

#include "base/status.h"

uint64_t seal_of(Bytes bytes) { return XXH3_64bits(bytes.at, bytes.size); }

void seals_check(const Seals *seals, Bytes part) {
    if (!seals || !seals->sums || part.size == 0) return;
    size_t start = (size_t)(part.at - seals->bytes.at);
    for (size_t block = start / SEALED_BLOCK_BYTES; block < seals_count(start + part.size); block++) {
        if (atomic_load_explicit(&seals->is_checked[block], memory_order_relaxed)) continue;
        size_t offset = block * SEALED_BLOCK_BYTES;
        if (seal_of((Bytes){seals->bytes.at + offset, MIN(seals->bytes.size - offset, SEALED_BLOCK_BYTES)}) !=
            seals->sums[block])
            guard_raise(STATUS_INPUT, seals->complaint);
        atomic_store_explicit(&seals->is_checked[block], true, memory_order_relaxed);
    }
}
