/* Sorts a result by one column, for a page that has only its first rows. */
#pragma once

#include "analysis/result_table.h"
#include "server/http.h"

typedef struct {
    size_t column; /* SIZE_MAX for no order */
    bool is_descending;
} TableOrder;

/* From `order`, the column's place from 0, and `descending`. */
TableOrder request_order(const Request *request);

/* As in SQLite: NULL, then numbers, then text by its bytes. Returns less than 0 if `a` comes first. */
int order_compare(TableOrder order, Value a, Value b);

/* Returns the first `count` rows in that order, with copies of their texts. Ties stay as they were. Raises STATUS_USAGE
 * if there is no such column. */
ResultTable *table_ordered(Arena *arena, const ResultTable *result, TableOrder order, size_t count);

/* Adds a row with copies of its texts, if there is room. Returns their size. */
size_t table_append_copy(ResultTable *result, const Value *values);
