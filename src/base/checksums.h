/* Checksums over the blocks of some bytes. A block is checked when it is first read, so that a reader pays for what it
 * uses. Any thread may check. */
#pragma once

#include <stdatomic.h>

#include "base/bytes.h"

enum { CHECKSUM_BLOCK_BYTES = 64 << 10 };

typedef struct {
    Bytes bytes;
    const uint64_t *sums; /* by block; NULL if there is nothing to check */
    atomic_bool *is_checked;
    const char *complaint;
    uint64_t identity; /* a checksum of the whole file that the bytes lie in */
} Checksums;

uint64_t checksum_of(Bytes bytes);

/* Returns the checksum of a sequence of pieces, from that of the earlier ones and the next piece. */
static inline uint64_t checksum_extend(uint64_t earlier, Bytes piece) {
    return checksum_of((Bytes){(const uint8_t *)(const uint64_t[]){earlier, checksum_of(piece)}, 2 * sizeof earlier});
}

static inline size_t checksums_count(uint64_t size_bytes) {
    return (size_bytes + CHECKSUM_BLOCK_BYTES - 1) / CHECKSUM_BLOCK_BYTES;
}

/* `part` lies in the bytes. Raises STATUS_INPUT with the complaint if it is damaged. `checksums` may be NULL. */
void checksums_verify(const Checksums *checksums, Bytes part);
