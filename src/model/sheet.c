#include "model/sheet.h"

#include <assert.h>

#include "model/scope.h"

Sheet *sheet_new(Arena *arena, const SheetColumn *columns, size_t column_count, size_t limit) {
    Sheet *sheet = ARENA_NEW(arena, Sheet);
    SheetColumn *copy = memcpy(ARENA_ARRAY(arena, SheetColumn, column_count), columns, column_count * sizeof *columns);
    *sheet = (Sheet){.arena = arena, .columns = copy, .column_count = column_count, .limit = limit};
    return sheet;
}

bool sheet_has_room(Sheet *sheet) {
    if (sheet->row_count < sheet->limit) return true;
    sheet->omitted++;
    return false;
}

void sheet_append(Sheet *sheet, const Value *values, size_t count) {
    assert(count == sheet->column_count);
    VEC_RESERVE(sheet->arena, &sheet->cells, sheet->cells.count + count);
    memcpy(sheet->cells.at + sheet->cells.count, values, count * sizeof *values);
    sheet->cells.count += count;
    sheet->row_count++;
}

size_t sheet_column(const Sheet *sheet, const char *name) {
    size_t column = 0;
    while (column < sheet->column_count && strcmp(sheet->columns[column].name, name) != 0) column++;
    assert(column < sheet->column_count);
    return column;
}

Value sheet_value(const Sheet *sheet, size_t row, const char *column) {
    assert(row < sheet->row_count);
    return sheet_row(sheet, row)[sheet_column(sheet, column)];
}

int64_t sheet_int(const Sheet *sheet, size_t row, const char *column) {
    Value value = sheet_value(sheet, row, column);
    return value.kind == VALUE_INT ? value.integer : NULL_INT;
}

double sheet_real(const Sheet *sheet, size_t row, const char *column) {
    Value value = sheet_value(sheet, row, column);
    return value.kind == VALUE_REAL ? value.real : 0;
}

const char *sheet_text(const Sheet *sheet, size_t row, const char *column) {
    Value value = sheet_value(sheet, row, column);
    return value.kind == VALUE_TEXT ? value.text : "";
}

Sheet *sheet_of_table(Arena *arena, const Trace *trace, TableId id, size_t limit) {
    const Table *table = trace_table(trace, id);
    SheetColumn *shown = ARENA_ARRAY(arena, SheetColumn, table->decl->column_count);
    Column *columns = ARENA_ARRAY(arena, Column, table->decl->column_count);
    size_t count = 0;
    for (uint32_t column = 0; column < table->decl->column_count; column++) {
        if (!table->decl->columns[column].help) continue;
        columns[count] = trace_column(trace, table, column);
        shown[count] = (SheetColumn){columns[count].decl->name, columns[count].decl->unit};
        count++;
    }
    Sheet *sheet = sheet_new(arena, shown, count, limit);
    Value *values = ARENA_ARRAY(arena, Value, count);
    const RowScope *scope = row_scope_new(arena, trace, table);
    for (uint32_t row = 0; row < table->count; row++) {
        if (!row_scope_has(scope, row) || !sheet_has_room(sheet)) continue;
        for (size_t i = 0; i < count; i++) values[i] = column_value(&columns[i], row);
        sheet_append(sheet, values, count);
    }
    return sheet;
}
