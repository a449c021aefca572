/* One column of one row group: a page of values, after a dictionary if that pays, each compressed with zstd. */
#pragma once

#include "export/parquet/thrift.h"
#include "model/trace.h"

typedef enum { PARQUET_INT32 = 1, PARQUET_INT64 = 2, PARQUET_DOUBLE = 5, PARQUET_TEXT = 6 } ParquetType;

ParquetType parquet_type_of(const Column *column);

/* Ready for use once `arena` is set, and then for one chunk after another. */
typedef struct {
    Arena *arena;
    Text pages;
    size_t count, null_count, plain_bytes, dictionary_bytes; /* the last two: of `pages` unpacked, and of its first */
    int64_t least, most;                                     /* of integers */

    Text page, dictionary, packed;
    IntVec values, entries;
    IndexVec indexes;
    Map entry_indexes;
    void **packer;
} Chunk;

/* Of `count` rows, which are those from `first` on if `rows` is NULL. */
void chunk_encode(Chunk *chunk, const Column *column, const uint32_t *rows, uint32_t first, size_t count);

/* Its ColumnChunk, for pages that were written at `offset`. */
void chunk_describe(const Chunk *chunk, const Column *column, const char *name, int64_t offset, Text *text);
