/* The library's tables and columns. */
#include "api/handle.h"

const char *weft_table_name(size_t index) {
    for (const TableDecl *decl = table_decls; decl < table_decls + TABLE_COUNT; decl++)
        if (table_is_plain(decl) && index-- == 0) return decl->name;
    return NULL;
}

const char *weft_column_name(const char *table, size_t index) {
    const TableDecl *decl = plain_table_named(table);
    for (uint32_t i = 0; decl && i < decl->column_count; i++)
        if (decl->columns[i].help && index-- == 0) return decl->columns[i].name;
    return NULL;
}

typedef struct {
    const char *table, *name;
    const weft_column **column;
} ColumnRequest;

static Status column_open(weft_trace *trace, void *argument) {
    const ColumnRequest *request = argument;
    if (!request->column) return error_set(&trace->error, STATUS_USAGE, "the place for the column is NULL");
    const TableDecl *decl = plain_table_named(request->table);
    uint32_t index = decl && request->name ? table_find_column(decl, request->name) : NONE;
    if (index == NONE || !decl->columns[index].help)
        return error_set(&trace->error, STATUS_USAGE, "there is no column %s.%s; `weft tables` lists what there is",
                         request->table ? request->table : "", request->name ? request->name : "");
    Status status = loader_require(trace->loader, PARTS_READ | PART(HEALTH) | decl->part, &trace->error);
    if (status != STATUS_OK) return status;
    TableId id = (TableId)(decl - table_decls);
    const Table *table = trace_table(trace->loader->trace, id);
    if (!trace->columns[id]) trace->columns[id] = ARENA_ARRAY(trace->arena, weft_column, decl->column_count);
    trace->columns[id][index] =
        (weft_column){trace_column(trace->loader->trace, table, index), table->count, trace, decl->columns[index].name};
    *request->column = &trace->columns[id][index];
    return STATUS_OK;
}

weft_status weft_column_open(weft_trace *trace, const char *table, const char *name, const weft_column **column) {
    if (column) *column = NULL;
    return handle_call(trace, AFTER_LOAD, column_open, &(ColumnRequest){table, name, column});
}

size_t weft_column_rows(const weft_column *column) { return column ? column->row_count : 0; }

weft_value weft_column_value(const weft_column *column, size_t row) {
    return value_publish(row < weft_column_rows(column) ? column_value(&column->column, (uint32_t)row) : value_null());
}

const void *weft_column_cells(const weft_column *column, weft_cells *kind) {
    static const weft_cells kinds[] = {
        [STORE_I64] = WEFT_CELLS_INT64,   [STORE_U32] = WEFT_CELLS_UINT32, [STORE_REF] = WEFT_CELLS_UINT32,
        [STORE_U16] = WEFT_CELLS_UINT16,  [STORE_U8] = WEFT_CELLS_UINT8,   [STORE_ENUM] = WEFT_CELLS_LABEL_ID,
        [STORE_STR] = WEFT_CELLS_TEXT_ID, [STORE_F64] = WEFT_CELLS_DOUBLE};
    weft_cells stored = column && !column->column.via ? kinds[column->column.decl->store] : WEFT_CELLS_NONE;
    if (kind) *kind = stored;
    return stored == WEFT_CELLS_NONE ? NULL : column->column.cells;
}
