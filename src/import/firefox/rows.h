/* Reads a profile's table row by row. A raw profile has a `schema` and an array for each row, and a processed one has
 * an array for each column. */
#pragma once

#include "base/number.h"
#include "decode/encoding/json.h"

enum { ROWS_MOST_COLUMNS = 10, ROWS_MOST_PLACES = 32 };

typedef struct {
    Bytes cells[ROWS_MOST_COLUMNS]; /* of the present row; empty where it has none, or null */
    size_t column_count;
    bool is_raw;
    bool may_lack_columns; /* it is cut short before its last column, as far as is known, and so gives no rows */
    Json data;
    uint8_t columns_plus_1[ROWS_MOST_PLACES]; /* by place in a raw row */
    Json columns[ROWS_MOST_COLUMNS];          /* `at` is NULL for one that is absent or has ended */
    int64_t rows_left;
    Bytes weight_type; /* the table's `weightType` */
} Rows;

/* `names` are those of the columns that are wanted. The table may be empty, or cut short. */
void rows_open(Rows *rows, Bytes table, const char *const *names, size_t count);

/* False after the last row that is whole. */
bool rows_next(Rows *rows);

/* As json_to_scaled(), for up to 6 decimals. Most cells are empty or short whole numbers, and this reads those in line.
 */
static inline int64_t cell_scaled(Bytes cell, int decimals) {
    enum { MOST_DIGITS = 12 };
    if (cell.size == 0) return NULL_INT;
    if (cell.size > MOST_DIGITS) return json_to_scaled(cell, decimals);
    int64_t number = 0;
    for (size_t i = 0; i < cell.size; i++) {
        if (!is_digit(cell.at[i])) return json_to_scaled(cell, decimals);
        number = number * 10 + (cell.at[i] - '0');
    }
    for (int i = 0; i < decimals; i++) number *= 10;
    return number;
}

/* NONE unless the cell has a number that can be an index. */
static inline uint32_t cell_index(Bytes cell) {
    int64_t index = cell_scaled(cell, 0);
    return index >= 0 && index < NONE ? (uint32_t)index : NONE;
}

/* From milliseconds. NULL_INT if the cell has no number. */
static inline int64_t cell_ns(Bytes cell) { return cell.size ? json_to_scaled(cell, 6) : NULL_INT; }
