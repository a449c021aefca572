#include "export/parquet/chunk.h"

#include <zstd.h>

enum { PLAIN = 0, RUNS = 3, BY_DICTIONARY = 8 };
enum { DATA_PAGE = 0, DICTIONARY_PAGE = 2, ZSTD_CODEC = 6 };

ParquetType parquet_type_of(const Column *column) {
    Store store = column->decl->store;
    if (store == STORE_STR || store == STORE_ENUM) return PARQUET_TEXT;
    return store == STORE_F64                        ? PARQUET_DOUBLE
           : store == STORE_U16 || store == STORE_U8 ? PARQUET_INT32
                                                     : PARQUET_INT64;
}

/* A real is given as its bits. */
static int64_t cell_of(const Column *column, uint32_t row) {
    if (column->decl->store != STORE_F64) return column_raw(column, row);
    double real = ((const double *)column->cells)[row] + 0.0; /* the bits of -0 would be NULL_INT */
    return isnan(real) ? NULL_INT : (int64_t)load_u64((const uint8_t *)&real);
}

/* Starts the page with a bit for each row that has a value, and gathers those values. */
static void presence_add(Chunk *chunk, const Column *column, const uint32_t *rows, uint32_t first) {
    Text *page = &chunk->page;
    size_t groups = (chunk->count + 7) / 8, kept = 0;
    page->size = 0;
    text_add_le(page, 0, sizeof(uint32_t));
    proto_add_varint(page, groups << 1 | 1);
    uint8_t *bits = memset(text_reserve(page, groups), 0, groups);
    int64_t *values = VEC_RESERVE(chunk->arena, &chunk->values, chunk->count), least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 0; i < chunk->count; i++) {
        int64_t value = values[kept] = cell_of(column, rows ? rows[first + i] : first + (uint32_t)i);
        if (value == NULL_INT) continue;
        bits[i / 8] |= (uint8_t)(1 << i % 8);
        least = MIN(least, value), most = MAX(most, value), kept++;
    }
    page->size += groups;
    memcpy(page->at, &(uint32_t){(uint32_t)(page->size - sizeof(uint32_t))}, sizeof(uint32_t));
    chunk->null_count = chunk->count - (chunk->values.count = kept);
    chunk->least = least, chunk->most = most;
}

/* False once it has more than `most` entries. */
static bool dictionary_make(Chunk *chunk, size_t most) {
    const int64_t *values = chunk->values.at;
    uint32_t *indexes = VEC_RESERVE(chunk->arena, &chunk->indexes, chunk->values.count);
    chunk->entries.count = 0;
    map_clear(&chunk->entry_indexes);
    for (size_t i = 0; i < chunk->values.count; i++) {
        uint32_t *index = i > 0 && values[i] == values[i - 1] ? &indexes[i - 1]
                                                              : map_at(&chunk->entry_indexes, 0, (uint64_t)values[i]);
        if (*index == NONE) {
            if (chunk->entries.count == most) return false;
            *index = (uint32_t)chunk->entries.count;
            *VEC_ADD(chunk->arena, &chunk->entries) = values[i];
        }
        indexes[i] = *index;
    }
    return chunk->entries.count > 0;
}

/* Whole bytes are wider than they need be, and compress better. */
static void indexes_add(Chunk *chunk) {
    size_t width = 1, count = chunk->values.count, groups = (count + 7) / 8;
    while ((chunk->entries.count - 1) >> 8 * width) width++;
    text_add_le(&chunk->page, 8 * width, 1);
    proto_add_varint(&chunk->page, groups << 1 | 1);
    for (size_t i = 0; i < 8 * groups; i++) text_add_le(&chunk->page, i < count ? chunk->indexes.at[i] : 0, width);
}

static void plain_add(Text *page, const Column *column, IntVec values) {
    ParquetType type = parquet_type_of(column);
    for (const int64_t *value = values.at; value < values.at + values.count; value++) {
        if (type != PARQUET_TEXT) {
            text_add_le(page, (uint64_t)*value, type == PARQUET_INT32 ? 4 : 8);
            continue;
        }
        Bytes text =
            column->decl->labels ? bytes_of(column->decl->labels[*value]) : strings_bytes(column->strings, (Str)*value);
        text_add_le(page, text.size, sizeof(uint32_t));
        text_add_bytes(page, text);
    }
}

static void packer_close(void *packer) { ZSTD_freeCCtx(packer); }

static void page_pack(Chunk *chunk, const Text *page, int kind, size_t count, int encoding) {
    enum { LEVEL = 1 };
    if (page->size > INT32_MAX / 2) guard_raise(STATUS_OUTPUT, "the texts of a column are too long for a Parquet page");
    if (!chunk->packer) *(chunk->packer = arena_defer(chunk->arena, packer_close)) = ZSTD_createCCtx();
    size_t room = ZSTD_compressBound(page->size),
           size = *chunk->packer ? ZSTD_compressCCtx(*chunk->packer, text_reserve(&chunk->packed, room), room, page->at,
                                                     page->size, LEVEL)
                                 : SIZE_MAX;
    if (ZSTD_isError(size)) guard_raise_exhausted();
    size_t start = chunk->pages.size;
    Thrift header = {&chunk->pages};
    thrift_i32(&header, 1, kind);
    thrift_i32(&header, 2, (int64_t)page->size);
    thrift_i32(&header, 3, (int64_t)size);
    Thrift own = thrift_struct(&header, kind == DATA_PAGE ? 5 : 7);
    thrift_i32(&own, 1, (int64_t)count);
    thrift_i32(&own, 2, encoding);
    if (kind == DATA_PAGE) thrift_i32(&own, 3, RUNS), thrift_i32(&own, 4, RUNS);
    thrift_end(&own);
    thrift_end(&header);
    chunk->plain_bytes += chunk->pages.size - start + page->size;
    text_add_bytes(&chunk->pages, (Bytes){(const uint8_t *)chunk->packed.at, size});
}

void chunk_encode(Chunk *chunk, const Column *column, const uint32_t *rows, uint32_t first, size_t count) {
    enum { MOST_NUMBERS = 1 << 14 };
    chunk->pages.arena = chunk->page.arena = chunk->dictionary.arena = chunk->packed.arena =
        chunk->entry_indexes.arena = chunk->arena;
    chunk->pages.size = chunk->dictionary.size = chunk->plain_bytes = 0;
    chunk->count = count;
    presence_add(chunk, column, rows, first);
    bool has_dictionary =
        dictionary_make(chunk, parquet_type_of(column) == PARQUET_TEXT ? SIZE_MAX : MIN(count / 2, MOST_NUMBERS));
    if (has_dictionary) {
        plain_add(&chunk->dictionary, column, chunk->entries);
        page_pack(chunk, &chunk->dictionary, DICTIONARY_PAGE, chunk->entries.count, PLAIN);
        indexes_add(chunk);
    } else {
        plain_add(&chunk->page, column, chunk->values);
    }
    chunk->dictionary_bytes = chunk->pages.size;
    page_pack(chunk, &chunk->page, DATA_PAGE, count, has_dictionary ? BY_DICTIONARY : PLAIN);
}

/* They let a reader skip the row groups that a range of times or ids leaves out. */
static void statistics_add(const Chunk *chunk, ParquetType type, Thrift statistics) {
    size_t size = type == PARQUET_INT32 ? 4 : 8;
    thrift_i64(&statistics, 3, (int64_t)chunk->null_count);
    if (type <= PARQUET_INT64 && chunk->null_count < chunk->count) {
        thrift_bytes(&statistics, 5, (Bytes){(const uint8_t *)&chunk->most, size});
        thrift_bytes(&statistics, 6, (Bytes){(const uint8_t *)&chunk->least, size});
    }
    thrift_end(&statistics);
}

void chunk_describe(const Chunk *chunk, const Column *column, const char *name, int64_t offset, Text *text) {
    static const int encodings[] = {PLAIN, RUNS, BY_DICTIONARY};
    size_t encoding_count = chunk->dictionary_bytes ? 3 : 2;
    Thrift outer = {text};
    thrift_i64(&outer, 2, offset);
    Thrift about = thrift_struct(&outer, 3);
    thrift_i32(&about, 1, parquet_type_of(column));
    thrift_list(&about, 2, THRIFT_I32, encoding_count);
    for (size_t i = 0; i < encoding_count; i++) thrift_add_int(text, encodings[i]);
    thrift_list(&about, 3, THRIFT_BYTES, 1);
    thrift_add_bytes(text, bytes_of(name));
    thrift_i32(&about, 4, ZSTD_CODEC);
    thrift_i64(&about, 5, (int64_t)chunk->count);
    thrift_i64(&about, 6, (int64_t)chunk->plain_bytes);
    thrift_i64(&about, 7, (int64_t)chunk->pages.size);
    thrift_i64(&about, 9, offset + (int64_t)chunk->dictionary_bytes);
    if (chunk->dictionary_bytes) thrift_i64(&about, 11, offset);
    statistics_add(chunk, parquet_type_of(column), thrift_struct(&about, 12));
    thrift_end(&about);
    thrift_end(&outer);
}
