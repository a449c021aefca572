#include "analysis/result_table.h"

#include <assert.h>

#include "model/scope.h"

ResultTable *result_new(Arena *arena, const ResultColumn *columns, size_t column_count, size_t limit) {
    ResultTable *result = ARENA_NEW(arena, ResultTable);
    ResultColumn *copy =
        memcpy(ARENA_ARRAY(arena, ResultColumn, column_count), columns, column_count * sizeof *columns);
    *result = (ResultTable){.arena = arena, .columns = copy, .column_count = column_count, .limit = limit};
    return result;
}

bool result_has_room(ResultTable *result) {
    if (result->row_count < result->limit) return true;
    result->omitted++;
    return false;
}

void result_append(ResultTable *result, const Value *values, size_t count) {
    assert(count == result->column_count);
    VEC_RESERVE(result->arena, &result->cells, result->cells.count + count);
    memcpy(result->cells.at + result->cells.count, values, count * sizeof *values);
    result->cells.count += count;
    result->row_count++;
}

size_t result_column(const ResultTable *result, const char *name) {
    size_t column = 0;
    while (column < result->column_count && strcmp(result->columns[column].name, name) != 0) column++;
    assert(column < result->column_count);
    return column;
}

ResultTable *result_of_table(Arena *arena, const Trace *trace, TableId id, size_t limit) {
    const Table *table = trace_table(trace, id);
    ResultColumn *shown = ARENA_ARRAY(arena, ResultColumn, table->decl->column_count);
    Column *columns = ARENA_ARRAY(arena, Column, table->decl->column_count);
    size_t count = 0;
    for (uint32_t column = 0; column < table->decl->column_count; column++) {
        if (!table->decl->columns[column].help) continue;
        columns[count] = trace_column(trace, table, column);
        shown[count] = (ResultColumn){columns[count].decl->name, columns[count].decl->unit,
                                      .kind = column_value_kind(columns[count].decl)};
        count++;
    }
    ResultTable *result = result_new(arena, shown, count, limit);
    Value *values = ARENA_ARRAY(arena, Value, count);
    const RowScope *scope = row_scope_new(arena, trace, table);
    for (uint32_t row = 0; row < table->count; row++) {
        if (!row_scope_has(scope, row) || !result_has_room(result)) continue;
        for (size_t i = 0; i < count; i++) values[i] = column_value(&columns[i], row);
        result_append(result, values, count);
    }
    return result;
}
