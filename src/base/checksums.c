#include "base/checksums.h"

#include <xxhash.h>

#include "base/status.h"

uint64_t checksum_of(Bytes bytes) { return XXH3_64bits(bytes.at, bytes.size); }

void checksums_verify(const Checksums *checksums, Bytes part) {
    if (!checksums || !checksums->sums || part.size == 0) return;
    size_t start = (size_t)(part.at - checksums->bytes.at);
    for (size_t block = start / CHECKSUM_BLOCK_BYTES; block < checksums_count(start + part.size); block++) {
        if (atomic_load_explicit(&checksums->is_checked[block], memory_order_relaxed)) continue;
        size_t offset = block * CHECKSUM_BLOCK_BYTES;
        if (checksum_of((Bytes){checksums->bytes.at + offset,
                                MIN(checksums->bytes.size - offset, CHECKSUM_BLOCK_BYTES)}) != checksums->sums[block])
            guard_raise(STATUS_INPUT, checksums->complaint);
        atomic_store_explicit(&checksums->is_checked[block], true, memory_order_relaxed);
    }
}
