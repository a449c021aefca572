/* From SQLite's conditions to those of a scan. SQLite still checks them, so a scan may keep too much where a value is
 * of an odd type, but never too little. `op` is an SQLITE_INDEX_CONSTRAINT. */
#pragma once

#include <sqlite3.h>

#include "query/scan.h"

static inline bool op_is_range(int op) {
    return op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_GE || op == SQLITE_INDEX_CONSTRAINT_LT ||
           op == SQLITE_INDEX_CONSTRAINT_LE;
}

static inline bool op_is_pattern(int op) {
    return op == SQLITE_INDEX_CONSTRAINT_LIKE || op == SQLITE_INDEX_CONSTRAINT_GLOB;
}

/* The integers that can meet a comparison. */
Span condition_range(int op, sqlite3_value *value);

/* Equality on any column, a range on numbers, or a pattern on STORE_STR, for which it takes memory of `arena`. */
void condition_match(Scan *scan, Arena *arena, uint32_t column, int op, sqlite3_value *value);
