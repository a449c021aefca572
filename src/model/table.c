#include "model/table.h"

#include "base/pipeline.h"
#include "os/memory.h"

static void table_set_cells(Table *table, uint32_t column, void *cells) {
    memcpy((char *)(table + 1) + column * sizeof cells, &cells, sizeof cells);
}

static void *nulls_new(Arena *arena, Store store, uint32_t count) {
    void *cells = arena_alloc(arena, count, store_size(store));
    if (store != STORE_STR) memset(cells, 0xff, count * store_size(store)); /* which is also a NaN */
    for (uint32_t row = 0; store == STORE_I64 && row < count; row++) ((int64_t *)cells)[row] = NULL_INT;
    return cells;
}

void table_borrow(Table *table, const void *const *columns, uint32_t count) {
    for (uint32_t column = 0; column < table->decl->column_count; column++) {
        Store store = table->decl->columns[column].store;
        if (store_size(store))
            table_set_cells(table, column,
                            columns[column] ? (void *)columns[column] : nulls_new(table->arena, store, count));
    }
    table->count = table->capacity = table->allocated = count;
    table->is_borrowed = true;
}

static void table_own(Table *table) {
    for (uint32_t column = 0; column < table->decl->column_count && table->is_borrowed; column++) {
        size_t size = store_size(table->decl->columns[column].store);
        if (size)
            table_set_cells(table, column,
                            memcpy(arena_resize(table->arena, NULL, table->count, size), table_cells(table, column),
                                   table->count * size));
    }
    table->is_borrowed = false;
}

/* From here on, the room that a column has to spare costs no memory. */
enum { LARGE_ROWS = 1 << 19 };

static void table_grow(Table *table, size_t rows) {
    const size_t most_rows = TABLE_MOST_ROWS;
    table_own(table);
    if (rows > most_rows)
        guard_raise(STATUS_MEMORY, text_format(table->arena, "table %s would pass %zu rows; split the trace",
                                               table->decl->name, most_rows));
    rows = MIN(MAX(rows, (size_t)table->allocated +
                             (table->allocated < LARGE_ROWS ? table->allocated / 2 : table->allocated) + 16),
               most_rows);
    for (uint32_t column = 0; column < table->decl->column_count; column++) {
        size_t size = store_size(table->decl->columns[column].store);
        if (size) table_set_cells(table, column, arena_resize(table->arena, table_cells(table, column), rows, size));
    }
    table->allocated = (uint32_t)rows;
}

void table_reserve(Table *table, size_t more) {
    enum { STEP_ROWS = 1 << 16, AHEAD_ROWS = 1 << 17 };
    if (more <= table->capacity - table->count) return;
    size_t rows = table->count + MIN(more, (size_t)NONE), before = table->capacity;
    if (rows > table->allocated) table_grow(table, rows);
    table->capacity = (uint32_t)MIN(rows + STEP_ROWS, table->allocated);
    size_t first = before + AHEAD_ROWS, end = MIN((size_t)table->capacity + AHEAD_ROWS, table->allocated);
    for (uint32_t column = 0; column < table->decl->column_count && rows > LARGE_ROWS && first < end; column++) {
        size_t size = store_size(table->decl->columns[column].store);
        if (size)
            pipeline_prefault(
                (Bytes){(const uint8_t *)table_cells(table, column) + first * size, (end - first) * size});
    }
}

typedef struct {
    const Table *table;
    size_t more;
} Expectation;

static void column_prefault(void *context, size_t column) {
    const Expectation *expected = context;
    const Table *table = expected->table;
    size_t size = store_size(table->decl->columns[column].store);
    if (size)
        os_prefault((const uint8_t *)table_cells(table, (uint32_t)column) + table->count * size, expected->more * size,
                    true);
}

void table_expect(Table *table, unsigned jobs, size_t more) {
    table_reserve(table, more);
    if (more >= LARGE_ROWS / 2 && more < budget_cap_bytes(arena_budget(table->arena)) / 256)
        pipeline_each(table->arena, jobs, table->decl->column_count, column_prefault, &(Expectation){table, more});
}

uint32_t table_find_column(const TableDecl *decl, const char *name) {
    for (uint32_t column = 0; column < decl->column_count; column++)
        if (strcmp(decl->columns[column].name, name) == 0) return column;
    return NONE;
}

static inline void cells_gather(char *to, const char *from, size_t size, const uint32_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) memcpy(to + i * size, from + order[i] * size, size);
}

typedef struct {
    char *to;
    const char *from;
    size_t size;
    const uint32_t *order;
} ColumnGather;

static void part_gather(void *context, size_t start, size_t end) {
    const ColumnGather *all = context;
    size_t count = end - start;
    char *to = all->to + start * all->size;
    switch (all->size) { /* a constant size makes each copy one instruction */
    case 8: cells_gather(to, all->from, 8, all->order + start, count); break;
    case 4: cells_gather(to, all->from, 4, all->order + start, count); break;
    case 2: cells_gather(to, all->from, 2, all->order + start, count); break;
    default: cells_gather(to, all->from, 1, all->order + start, count); break;
    }
}

/* A column is gathered into the block that the last one of its size has left. */
void table_reorder(Table *table, unsigned jobs, const uint32_t *order, uint64_t skipped_columns) {
    table_own(table);
    for (size_t size = sizeof(int64_t); size > 0 && table->count > 0; size /= 2) {
        char *spare = NULL;
        for (uint32_t column = 0; column < table->decl->column_count; column++) {
            if (store_size(table->decl->columns[column].store) != size || (skipped_columns >> column & 1)) continue;
            char *cells = table_cells(table, column);
            ColumnGather all = {arena_resize(table->arena, spare, table->allocated, size), cells, size, order};
            pipeline_ranges(table->arena, jobs, table->count, part_gather, &all);
            table_set_cells(table, column, all.to);
            spare = cells;
        }
        arena_release(table->arena, spare);
    }
}
