/* Unpacks a gzip or zstd stream into a spool, a step at a time, so that a reader can start before it is done. These two
 * are read directly, because libarchive drops the last 64 KiB of a stream that is cut short. */
#pragma once

#include <stdatomic.h>

#include "base/blob.h"
#include "base/container.h"

typedef struct Inflow Inflow;

/* How many bytes may still be unpacked from one input. Any thread may take from it. */
typedef _Atomic(int64_t) UnpackAllowance;

/* Raises if the bytes that were unpacked from `packed` pass the allowance. */
void allowance_take(Arena *scratch, UnpackAllowance *allowance, const Blob *packed, size_t size_bytes);

/* Returns a blob for what `packed` holds. If `reads_early` is not NULL and accepts its first megabytes, it has only
 * those so far, and an `inflow`. The allowance must last as long as the arena. */
Blob inflow_open(Arena *arena, const Blob *packed, const Container *container, UnpackAllowance *allowance,
                 unsigned jobs, bool (*reads_early)(Bytes head), const Progress *progress);

/* Returns the blob's bytes so far, which are at least that many unless they are all. Any thread may call this. */
Bytes blob_await(const Blob *blob, uint64_t size_bytes);

/* Unpacks the rest, and gives the blob its size and its damage. It does nothing to a blob that has no inflow. */
void blob_finish(Blob *blob, const Progress *progress);
