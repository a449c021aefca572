#include "server/table_order.h"

#include <stdlib.h>

TableOrder request_order(const Request *request) {
    return (TableOrder){request_text(request, "order") ? (size_t)request_int(request, "order", 0, INT16_MAX) : SIZE_MAX,
                        request_text(request, "descending") != NULL};
}

static int class_of(Value value) { return value.kind == VALUE_NULL ? 0 : value.kind < VALUE_TEXT ? 1 : 2; }

static double real_of(Value value) {
    return value.kind == VALUE_UINT ? (double)(uint64_t)value.integer : value_number(value);
}

static int values_compare(Value a, Value b) {
    if (class_of(a) != class_of(b) || a.kind == VALUE_NULL) return class_of(a) - class_of(b);
    if (a.kind >= VALUE_TEXT) return strcmp(a.text, b.text);
    if (a.kind == b.kind && a.kind != VALUE_REAL) return (a.integer > b.integer) - (a.integer < b.integer);
    return (real_of(a) > real_of(b)) - (real_of(a) < real_of(b));
}

int order_compare(TableOrder order, Value a, Value b) {
    return order.is_descending ? values_compare(b, a) : values_compare(a, b);
}

typedef struct {
    const Value *row;
    const TableOrder *order;
} OrderedRow;

static int rows_compare(const void *left, const void *right) {
    const OrderedRow *a = left, *b = right;
    int sign = order_compare(*a->order, a->row[a->order->column], b->row[a->order->column]);
    return sign ? sign : (a->row > b->row) - (a->row < b->row);
}

size_t table_append_copy(ResultTable *result, const Value *values) {
    if (!result_has_room(result)) return 0;
    result_append(result, values, result->column_count);
    size_t size = 0;
    for (Value *kept = result->cells.at + result->cells.count - result->column_count;
         kept < result->cells.at + result->cells.count; kept++)
        if (kept->kind >= VALUE_TEXT) kept->text = arena_copy(result->arena, value_bytes(*kept)), size += kept->size;
    return size;
}

ResultTable *table_ordered(Arena *arena, const ResultTable *result, TableOrder order, size_t count) {
    if (order.column >= result->column_count)
        guard_raise(STATUS_USAGE, "`order` must be the place of a column, from 0");
    OrderedRow *rows = ARENA_ARRAY(arena, OrderedRow, result->row_count);
    for (size_t i = 0; i < result->row_count; i++) rows[i] = (OrderedRow){result_row(result, i), &order};
    qsort(rows, result->row_count, sizeof *rows, rows_compare);
    ResultTable *ordered = result_new(arena, result->columns, result->column_count, count);
    ordered->omitted = result->omitted;
    for (size_t i = 0; i < result->row_count; i++) table_append_copy(ordered, rows[i].row);
    return ordered;
}
