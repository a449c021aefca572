#include "model/table.h"

static size_t store_size(Store store) {
    static const uint8_t sizes[] = {[STORE_I64] = 8, [STORE_U32] = 4,  [STORE_REF] = 4, [STORE_U16] = 2,
                                    [STORE_U8] = 1,  [STORE_ENUM] = 1, [STORE_STR] = 4, [STORE_F64] = 8};
    return sizes[store];
}

static void table_set_cells(Table *table, uint32_t column, void *cells) {
    memcpy((char *)(table + 1) + column * sizeof cells, &cells, sizeof cells);
}

void table_reserve(Table *table, size_t more) {
    const size_t most_rows = NONE - 2;
    if (more <= table->capacity - table->count) return;
    if (more > most_rows - table->count)
        guard_raise(STATUS_MEMORY, text_format(table->arena, "table %s would pass %zu rows; split the trace",
                                               table->decl->name, most_rows));
    size_t capacity = MIN(MAX(table->count + more, (size_t)table->capacity * 2 + 16), most_rows);
    for (uint32_t column = 0; column < table->decl->column_count; column++) {
        size_t size = store_size(table->decl->columns[column].store);
        if (size)
            table_set_cells(table, column, arena_resize(table->arena, table_cells(table, column), capacity, size));
    }
    table->capacity = (uint32_t)capacity;
}

uint32_t table_find_column(const TableDecl *decl, const char *name) {
    for (uint32_t column = 0; column < decl->column_count; column++)
        if (strcmp(decl->columns[column].name, name) == 0) return column;
    return NONE;
}

static inline void cells_gather(char *to, const char *from, size_t size, const uint32_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) memcpy(to + i * size, from + order[i] * size, size);
}

void table_reorder(Table *table, Arena *scratch, const uint32_t *order) {
    if (table->count == 0) return;
    char *moved = arena_resize(scratch, NULL, table->count, sizeof(int64_t));
    for (uint32_t column = 0; column < table->decl->column_count; column++) {
        char *cells = table_cells(table, column);
        size_t size = store_size(table->decl->columns[column].store);
        switch (size) { /* a constant size makes each copy one instruction */
        case 0: continue;
        case 8: cells_gather(moved, cells, 8, order, table->count); break;
        case 4: cells_gather(moved, cells, 4, order, table->count); break;
        default: cells_gather(moved, cells, size, order, table->count); break;
        }
        memcpy(cells, moved, table->count * size);
    }
    arena_release(scratch, moved);
}
