#include "report/render/grid.h"

#include "analysis/profile/names.h"
#include "report/render/cell.h"
#include "report/render/chart.h"

enum { BATCH_ROWS = 2000, GAP = 2, BAR_WIDTH = 24, LEAST_TEXT_WIDTH = 16, STACK_WIDTH = 100, MOST_INDENT = 48 };

/* Where nothing is cut, a longer cell pushes the rest of its row along, and does not widen every row. */
enum { MOST_WIDTH = 500 };

typedef struct {
    size_t column; /* of the table */
    const char *heading;
    size_t full_width, width; /* that its cells need; that it gets */
    bool numeric, hidden;
} GridColumn;

/* Its text lies in the grid's, ended by a NUL. */
typedef struct {
    size_t start, width, indent;
    bool is_marked;
} GridCell;

struct Grid {
    Output *out;
    const ResultColumn *table_columns;
    const char *null_text;
    VEC(GridColumn) columns;
    size_t indent_column, mark_column, bar_column; /* of the table; SIZE_MAX for none */
    double bar_peak;
    VEC(GridCell) cells;
    Text text;
    size_t batch_rows;
    bool started; /* the headings are out */
};

Grid *grid_new(Arena *arena, Output *out, const ResultColumn *columns, size_t count, const char *null_text) {
    Grid *grid = ARENA_NEW(arena, Grid);
    *grid = (Grid){out,
                   columns,
                   null_text,
                   .indent_column = SIZE_MAX,
                   .mark_column = SIZE_MAX,
                   .bar_column = SIZE_MAX,
                   .text.arena = arena,
                   .batch_rows = BATCH_ROWS};
    for (size_t i = 0; i < count; i++) {
        ColumnShow show = columns[i].show;
        if (show == SHOW_INDENT) grid->indent_column = i;
        if (show == SHOW_MARK) grid->mark_column = i;
        if (show != SHOW_ALWAYS && !(show == SHOW_SEVERAL && out->several_processes)) continue;
        Text heading = {.arena = arena};
        text_add_printable(&heading, bytes_of(column_heading(arena, &columns[i])));
        *VEC_ADD(arena, &grid->columns) = (GridColumn){i, text_string(&heading), text_width(text_bytes(&heading))};
    }
    return grid;
}

static bool column_is_blank(const ResultTable *result, size_t column) {
    for (size_t row = 0; row < result->row_count; row++) {
        Value value = result_row(result, row)[column];
        if (value.kind != VALUE_NULL && !(result->columns[column].unit == UNIT_BOOL && value.integer == 0))
            return false;
    }
    return result->row_count > 0;
}

void grid_prepare(Grid *grid, const ResultTable *result, const char *bars) {
    size_t kept = 0;
    /* A blank `type` stays, to show that the trace does not name types. */
    for (size_t i = 0; i < grid->columns.count; i++)
        if (!column_is_blank(result, grid->columns.at[i].column) ||
            strcmp(result->columns[grid->columns.at[i].column].name, "type") == 0)
            grid->columns.at[kept++] = grid->columns.at[i];
    grid->columns.count = kept;
    grid->batch_rows = SIZE_MAX;
    if (!bars || result->row_count == 0) return;
    grid->bar_column = result_column(result, bars);
    grid->bar_peak = value_number(chart_new(result, bars).peak);
    *VEC_ADD(grid->text.arena, &grid->columns) = (GridColumn){SIZE_MAX, ""};
}

static void add_cell_text(Grid *grid, const GridColumn *column, const Value *values) {
    if (column->column == SIZE_MAX)
        chart_add_bar(&grid->text, value_number(values[grid->bar_column]) / fmax(grid->bar_peak, 1e-300), BAR_WIDTH);
    else if (values[column->column].kind == VALUE_NULL)
        text_add(&grid->text, grid->table_columns[column->column].is_sparse ? "" : grid->null_text);
    else
        cell_add_in_row(&grid->text, grid->table_columns, values, column->column, grid->out->origin_ts);
}

static size_t mark_width(const Grid *grid, GridCell cell) {
    return cell.is_marked ? strlen(" ()") + strlen(grid->table_columns[grid->mark_column].name) : 0;
}

void grid_add(Grid *grid, const Value *values) {
    for (size_t i = 0; i < grid->columns.count; i++) {
        GridColumn *column = &grid->columns.at[i];
        GridCell cell = {grid->text.size};
        if (i + 1 == grid->columns.count && grid->indent_column != SIZE_MAX) {
            cell.indent = (size_t)values[grid->indent_column].integer;
            if (cell.indent > MOST_INDENT) text_addf(&grid->text, "[%zu] ", cell.indent);
            cell.indent = MIN(cell.indent, MOST_INDENT);
        }
        add_cell_text(grid, column, values);
        cell.width =
            text_width((Bytes){(const uint8_t *)text_string(&grid->text) + cell.start, grid->text.size - cell.start});
        cell.is_marked =
            i + 1 == grid->columns.count && grid->mark_column != SIZE_MAX && values[grid->mark_column].integer == true;
        text_add_char(&grid->text, '\0');
        *VEC_ADD(grid->text.arena, &grid->cells) = cell;
        ValueKind kind = column->column == SIZE_MAX ? VALUE_TEXT : values[column->column].kind;
        column->numeric |= !grid->started && kind != VALUE_NULL && kind != VALUE_TEXT && kind != VALUE_JSON;
        column->full_width =
            MAX(column->full_width, MIN(cell.indent + cell.width + mark_width(grid, cell), MOST_WIDTH));
    }
    if (grid->cells.count / MAX(grid->columns.count, 1) >= grid->batch_rows) grid_flush(grid);
}

static Unit unit_of(const Grid *grid, const GridColumn *column) {
    return column->column == SIZE_MAX ? UNIT_NONE : grid->table_columns[column->column].unit;
}

/* Narrows the widest columns of text until the table fits, or they are all narrow. */
static size_t grid_narrow(Grid *grid) {
    size_t total = 0;
    for (GridColumn *column = grid->columns.at; column < grid->columns.at + grid->columns.count; column++) {
        column->width = column->full_width;
        if (unit_of(grid, column) == UNIT_STACK) column->width = MIN(column->width, STACK_WIDTH);
        if (!column->hidden) total += column->width + (total ? GAP : 0);
    }
    for (; grid->out->width > 0 && total > grid->out->width; total--) {
        GridColumn *widest = NULL;
        for (GridColumn *column = grid->columns.at; column < grid->columns.at + grid->columns.count; column++)
            if (!column->numeric && column->width > (widest ? widest->width : LEAST_TEXT_WIDTH)) widest = column;
        if (!widest) break;
        widest->width--;
    }
    return total;
}

/* If narrowing is not enough, numbers give way from the right. Returns how many columns did. */
static size_t grid_fit(Grid *grid) {
    size_t hidden = 0;
    for (size_t i = grid->columns.count; grid_narrow(grid) > grid->out->width && grid->out->width > 0 && i-- > 1;)
        hidden += grid->columns.at[i].hidden = grid->columns.at[i].numeric;
    return hidden;
}

/* Returns the padding that is owed after it, which the end of a line does without. */
static size_t write_cell(Grid *grid, const GridColumn *column, const char *text, GridCell cell, size_t owed) {
    Output *out = grid->out;
    if (column->hidden) return owed;
    cell.indent = MIN(cell.indent, column->width - MIN(column->width, MIN(cell.width, LEAST_TEXT_WIDTH)));
    size_t room = column->width - cell.indent;
    if (room > mark_width(grid, cell) + LEAST_TEXT_WIDTH || room >= cell.width + mark_width(grid, cell))
        room -= mark_width(grid, cell);
    if (out->width == 0 && unit_of(grid, column) != UNIT_STACK) room = MAX(room, cell.width);
    if (cell.width > room && unit_of(grid, column) == UNIT_FUNCTION) {
        text = function_short_name(grid->text.arena, text);
        cell.width = text_width(bytes_of(text));
    }
    if (cell.width > room && unit_of(grid, column) == UNIT_PATH && text_file_name(text) != text) {
        text = text_format(grid->text.arena, "…%s", text_file_name(text) - 1);
        cell.width = text_width(bytes_of(text));
    }
    Bytes shown = cell.width > room ? text_prefix(bytes_of(text), room - 1) : bytes_of(text);
    size_t spare = room - (cell.width > room ? text_width(shown) + 1 : cell.width);
    if (cell.width == 0) return owed + column->width + GAP;
    output_pad(out, owed + cell.indent + (column->numeric ? spare : 0));
    if (column->column == SIZE_MAX) output_style(out, STYLE_ACCENT);
    text_add_bytes(&out->text, shown);
    if (column->column == SIZE_MAX) output_style(out, STYLE_PLAIN);
    if (cell.width > room) text_add(&out->text, "…");
    if (cell.is_marked)
        output_add(out, STYLE_FAINT,
                   text_format(grid->text.arena, " (%s)", grid->table_columns[grid->mark_column].name));
    return GAP + (column->numeric ? 0 : spare);
}

static void write_headings(Grid *grid) {
    output_style(grid->out, STYLE_FAINT);
    for (size_t i = 0, owed = 0; i < grid->columns.count; i++) {
        const GridColumn *column = &grid->columns.at[i];
        owed =
            write_cell(grid, column, column->heading, (GridCell){.width = text_width(bytes_of(column->heading))}, owed);
    }
    output_style(grid->out, STYLE_PLAIN);
    text_add_char(&grid->out->text, '\n');
}

void grid_flush(Grid *grid) {
    size_t hidden = grid_fit(grid);
    if (!grid->started) write_headings(grid);
    grid->started = true;
    for (size_t i = 0, column = 0, owed = 0; i < grid->cells.count; i++) {
        GridCell cell = grid->cells.at[i];
        owed = write_cell(grid, &grid->columns.at[column], grid->text.at + cell.start, cell, owed);
        if (++column < grid->columns.count) continue;
        text_add_char(&grid->out->text, '\n');
        column = owed = 0;
    }
    grid->cells.count = grid->text.size = 0;
    if (hidden > 0)
        output_line(grid->out, STYLE_FAINT,
                    text_format(grid->text.arena, "… and %zu more column%s in a wider terminal or a pipe", hidden,
                                plural((int64_t)hidden)));
}
