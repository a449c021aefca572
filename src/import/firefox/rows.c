#include "import/firefox/rows.h"

void rows_open(Rows *rows, Bytes table, const char *const *names, size_t count) {
    enum { SCHEMA, DATA, LENGTH, WEIGHT_TYPE, FIELD_COUNT };
    const char *all_names[FIELD_COUNT + ROWS_MOST_COLUMNS] = {"schema", "data", "length", "weightType"};
    Bytes fields[COUNT_OF(all_names)], *columns = fields + FIELD_COUNT;
    memcpy((void *)(all_names + FIELD_COUNT), (const void *)names, count * sizeof *names);
    bool is_whole = json_pick(table, all_names, fields, FIELD_COUNT + count);
    *rows = (Rows){.column_count = count,
                   .is_raw = fields[SCHEMA].size > 0,
                   .data = json_of(fields[DATA]),
                   .rows_left = int_or(json_to_scaled(fields[LENGTH], 0), INT64_MAX),
                   .weight_type = json_bare(fields[WEIGHT_TYPE])};
    rows->may_lack_columns = !is_whole && !rows->is_raw;
    if (rows->is_raw) {
        json_pick(fields[SCHEMA], names, columns, count);
        if (!json_enter(&rows->data, '[')) rows->rows_left = 0;
    }
    for (size_t i = 0; i < count; i++) {
        Json column = json_of(columns[i]);
        if (!rows->is_raw && json_enter(&column, '[')) rows->columns[i] = column;
        uint32_t place = rows->is_raw ? cell_index(columns[i]) : NONE;
        if (place < ROWS_MOST_PLACES) rows->columns_plus_1[place] = (uint8_t)(i + 1);
    }
}

static inline Bytes cell_take(Json *json) {
    Bytes cell = json_take(json);
    return cell.size && cell.at[0] == 'n' ? (Bytes){0} : cell;
}

/* A row leaves out the nulls at its end. */
static bool raw_row_next(Rows *rows) {
    Json *data = &rows->data;
    if (!json_next_element(data)) return false;
    if (!json_enter(data, '[')) return !data->failed;
    for (size_t place = 0; json_next_element(data); place++) {
        Bytes cell = cell_take(data);
        if (place < ROWS_MOST_PLACES && rows->columns_plus_1[place])
            rows->cells[rows->columns_plus_1[place] - 1] = cell;
    }
    return !data->failed;
}

/* A column may end before the others. A number at the very end of the text may have lost digits. */
static bool columns_next(Rows *rows) {
    bool has_cells = false;
    for (size_t i = 0; i < rows->column_count; i++) {
        Json *column = &rows->columns[i];
        if (!column->at) continue;
        bool goes_on = json_next_element(column);
        if (goes_on) rows->cells[i] = cell_take(column);
        if (column->failed || (goes_on && column->at == column->end)) return false;
        if (!goes_on) column->at = NULL;
        has_cells |= goes_on;
    }
    return has_cells;
}

bool rows_next(Rows *rows) {
    memset(rows->cells, 0, sizeof rows->cells);
    bool has_row =
        rows->rows_left > 0 && !rows->may_lack_columns && (rows->is_raw ? raw_row_next(rows) : columns_next(rows));
    rows->rows_left = has_row ? rows->rows_left - 1 : 0;
    return has_row;
}
