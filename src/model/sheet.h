/* A small result, made by an analysis for a renderer: named, typed columns and rows of values. */
#pragma once

#include "model/trace.h"

typedef enum {
    SHOW_ALWAYS,
    SHOW_DETAIL,  /* left out of text, which has less room */
    SHOW_SEVERAL, /* left out of text when the trace has one process */
    SHOW_INDENT,  /* in text, not a column but the indentation of the last one */
} Show;

typedef struct {
    const char *name; /* in CSV and JSON; public */
    Unit unit;
    Show show;
    const char *heading; /* in text; NULL to make it from the name */
    bool is_change;      /* text shows its sign */
} SheetColumn;

typedef struct {
    Arena *arena;
    SheetColumn *columns;
    size_t column_count;
    VEC(Value) cells; /* row after row */
    size_t row_count;
    size_t limit;   /* rows past it are counted and not kept */
    size_t omitted; /* how many those were */
} Sheet;

Sheet *sheet_new(Arena *arena, const SheetColumn *columns, size_t column_count, size_t limit);
#define SHEET_NEW(arena, columns, limit) sheet_new(arena, columns, COUNT_OF(columns), limit)

/* Counts a row as omitted if the sheet is full. */
bool sheet_has_room(Sheet *sheet);

void sheet_append(Sheet *sheet, const Value *values, size_t count);

/* Adds a row, of a value for each column. The values are not worked out if the sheet is full. */
#define SHEET_ADD(sheet, ...) \
    do { \
        if (sheet_has_room(sheet)) { \
            const Value row_values[] = {__VA_ARGS__}; \
            sheet_append(sheet, row_values, COUNT_OF(row_values)); \
        } \
    } while (0)

static inline const Value *sheet_row(const Sheet *sheet, size_t row) {
    return &sheet->cells.at[row * sheet->column_count];
}

/* The column must exist. */
size_t sheet_column(const Sheet *sheet, const char *name);
Value sheet_value(const Sheet *sheet, size_t row, const char *column);
/* These give NULL_INT, 0 and "" for NULL. */
int64_t sheet_int(const Sheet *sheet, size_t row, const char *column);
double sheet_real(const Sheet *sheet, size_t row, const char *column);
const char *sheet_text(const Sheet *sheet, size_t row, const char *column);

/* The public columns of a table's rows in scope. */
Sheet *sheet_of_table(Arena *arena, const Trace *trace, TableId table, size_t limit);
