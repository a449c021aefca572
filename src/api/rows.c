#include "api/rows.h"

#include "analysis/value_text.h"
#include "api/handle.h"
#include "base/pipeline.h"
#include "report/render/json.h"

/* For a column that turns out to have no values. */
static ValueKind kind_expected(const ResultColumn *column) {
    switch (column->unit) {
    case UNIT_FUNCTION:
    case UNIT_STACK:
    case UNIT_PATH:
    case UNIT_FILE_NAME: return VALUE_TEXT;
    case UNIT_SHARE:
    case UNIT_RATE:
    case UNIT_BYTES_PER_SECOND: return VALUE_REAL;
    default: return column->kind;
    }
}

/* Each column has an arena of its own, so that they can be filled side by side. */
weft_rows *rows_new(SharedArena *shared, const char *name, const ResultColumn *columns, size_t count) {
    Arena *arena = shared->arena;
    weft_rows *rows = ARENA_NEW(arena, weft_rows);
    *rows = (weft_rows){shared, arena_copy(arena, bytes_of(name)), ARENA_ARRAY(arena, RowsColumn, count), count};
    Interner taken = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        rows->columns[i] = (RowsColumn){json_unique_name(&taken, columns[i].name), .texts.arena = arena_new(arena),
                                        .kind = kind_expected(&columns[i])};
    return rows;
}

void rows_add(weft_rows *rows, const Value *values) {
    for (size_t i = 0; i < rows->column_count; i++) {
        RowsColumn *column = &rows->columns[i];
        Value value = values[i];
        if (value.kind == VALUE_REAL && isnan(value.real)) value = value_null();
        Cell cell = {value.kind >= VALUE_TEXT   ? intern_add(&column->texts, value_bytes(value))
                     : value.kind == VALUE_NULL ? 0
                                                : value.integer};
        *VEC_ADD(column->texts.arena, &column->cells) = cell;
        *VEC_ADD(column->texts.arena, &column->kinds) = (uint8_t)MIN(value.kind, VALUE_TEXT);
    }
    rows->row_count++;
}

static Value cell_value(const RowsColumn *column, size_t row) {
    ValueKind kind = column->kinds.at[row];
    int64_t bits = column->cells.at[row].integer;
    return kind == VALUE_TEXT ? value_of_bytes(column->texts.items.at[bits]) : (Value){kind, .integer = bits};
}

static const Cell *cells_made_uniform(RowsColumn *column) {
    Cell *uniform = ARENA_ARRAY(column->texts.arena, Cell, column->cells.count);
    Text number = {.arena = column->texts.arena};
    for (size_t row = 0; row < column->cells.count; row++) {
        Value value = cell_value(column, row);
        if (value.kind == VALUE_NULL || value.kind == column->kind) {
            uniform[row] = column->cells.at[row];
        } else if (column->kind == VALUE_REAL) {
            uniform[row].real = value.kind == VALUE_UINT ? (double)(uint64_t)value.integer : (double)value.integer;
        } else {
            number.size = 0;
            value_write_number(&number, value);
            uniform[row].integer = intern_add(&column->texts, text_bytes(&number));
        }
    }
    return uniform;
}

/* Integers beside those above INT64_MAX are addresses, and so are not negative. */
static void column_finish(RowsColumn *column) {
    unsigned seen = 0;
    for (size_t row = 0; row < column->kinds.count; row++) seen |= 1U << column->kinds.at[row];
    if (seen & 1U << VALUE_UINT) seen &= ~(1U << VALUE_INT);
    seen &= ~(1U << VALUE_NULL);
    if (seen) column->kind = (ValueKind)(31 - __builtin_clz(seen));
    column->is_mixed = (seen & (seen - 1)) != 0;
    column->uniform = column->is_mixed ? cells_made_uniform(column) : column->cells.at;
}

void rows_finish(weft_rows *rows) {
    for (size_t i = 0; i < rows->column_count; i++) column_finish(&rows->columns[i]);
}

typedef struct {
    weft_rows *rows;
    const Trace *trace;
    PlainSelect select;
} TableCopy;

static void column_copy(void *context, size_t index) {
    const TableCopy *copy = context;
    RowsColumn *column = &copy->rows->columns[index];
    Arena *arena = column->texts.arena, *scratch = arena_new(arena);
    const Column from = trace_column(copy->trace, copy->select.table, copy->select.columns.at[index]);
    Store store = from.decl->store;
    ValueKind kind = column->kind = column_value_kind(from.decl);
    uint32_t count = copy->select.table->count,
             *ids_plus_1 = ARENA_ARRAY(scratch, uint32_t, store == STORE_STR ? strings_count(from.strings) : NULL_U8);
    Cell *cells = VEC_RESERVE(arena, &column->cells, count);
    uint8_t *kinds = VEC_RESERVE(arena, &column->kinds, count);
    for (uint32_t row = 0; row < count; row++) {
        int64_t raw = column_raw(&from, row);
        if (store == STORE_F64) {
            Value value = column_value(&from, row);
            cells[row].real = value.real, kinds[row] = (uint8_t)value.kind;
        } else if (raw == NULL_INT) {
            cells[row].integer = 0, kinds[row] = VALUE_NULL;
        } else {
            if (kind == VALUE_TEXT && !ids_plus_1[raw])
                ids_plus_1[raw] = intern_add(&column->texts, value_bytes(column_value(&from, row))) + 1;
            cells[row].integer = kind == VALUE_TEXT ? ids_plus_1[raw] - 1 : raw, kinds[row] = (uint8_t)kind;
        }
    }
    column->cells.count = column->kinds.count = count;
    column->uniform = cells;
    arena_free(scratch);
}

weft_rows *rows_of_table(SharedArena *shared, Arena *scratch, const char *name, const Trace *trace,
                         PlainSelect select) {
    size_t count = select.columns.count;
    ResultColumn *columns = ARENA_ARRAY(scratch, ResultColumn, count);
    for (size_t i = 0; i < count; i++) columns[i].name = select.table->decl->columns[select.columns.at[i]].name;
    TableCopy copy = {rows_new(shared, name, columns, count), trace, select};
    pipeline_each(scratch, trace->jobs, count, column_copy, &copy);
    copy.rows->row_count = select.table->count;
    return copy.rows;
}

const char *weft_rows_name(const weft_rows *rows) { return rows ? rows->name : NULL; }

size_t weft_rows_count(const weft_rows *rows) { return rows ? rows->row_count : 0; }

size_t weft_rows_omitted(const weft_rows *rows) { return rows ? rows->omitted : 0; }

const char *weft_rows_column(const weft_rows *rows, size_t column) {
    return rows && column < rows->column_count ? rows->columns[column].name : NULL;
}

bool weft_rows_is_mixed(const weft_rows *rows, size_t column) {
    return weft_rows_column(rows, column) && rows->columns[column].is_mixed;
}

weft_value weft_rows_value(const weft_rows *rows, size_t row, size_t column) {
    return value_publish(weft_rows_column(rows, column) && row < rows->row_count
                             ? cell_value(&rows->columns[column], row)
                             : value_null());
}
