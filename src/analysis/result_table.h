/* A small result, made by an analysis for a renderer: named, typed columns and rows of values. */
#pragma once

#include "model/trace.h"

/* A Unit decides how text output shows a value. CSV, JSON and SQL always give the plain number. */
enum {
    UNIT_BYTES_PER_SECOND = TABLE_UNIT_COUNT,
    UNIT_RATE,
    UNIT_FUNCTION,  /* a name that text may shorten to `Type.Method` */
    UNIT_STACK,     /* frames, or other long text, of which text shows the start */
    UNIT_PATH,      /* that text may shorten to its end */
    UNIT_FILE_NAME, /* a path of which text shows only the end */
    UNIT_AMOUNT,    /* a large count that is an estimate: 12.3M */
    UNIT_EXACT_TS,  /* a time that text shows to the nanosecond */
    UNIT_OF_ROW,    /* whichever the row's column `unit` names */
};

typedef enum {
    SHOW_ALWAYS,
    SHOW_DETAIL,  /* left out of text, which has less room */
    SHOW_SEVERAL, /* left out of text when the trace has one process */
    SHOW_INDENT,  /* in text, not a column but the indentation of the last one */
    SHOW_MARK,    /* in text, not a column but its name in brackets after the last one, where it is true */
} ColumnShow;

typedef struct {
    const char *name; /* in CSV and JSON; public */
    Unit unit;
    ColumnShow show;
    const char *heading; /* in text; NULL to make it from the name */
    bool is_change;      /* text shows its sign */
    bool is_sparse;      /* text leaves NULL blank */
    ValueKind kind;      /* of its values, where that is declared; else VALUE_NULL */
} ResultColumn;

typedef struct {
    Arena *arena;
    ResultColumn *columns;
    size_t column_count;
    VEC(Value) cells; /* row after row */
    size_t row_count;
    size_t limit;   /* rows past it are counted and not kept */
    size_t omitted; /* how many those were */
} ResultTable;

ResultTable *result_new(Arena *arena, const ResultColumn *columns, size_t column_count, size_t limit);
#define RESULT_NEW(arena, columns, limit) result_new(arena, columns, COUNT_OF(columns), limit)

/* Counts a row as omitted if the result table is full. */
bool result_has_room(ResultTable *result);

void result_append(ResultTable *result, const Value *values, size_t count);

/* Adds a row, of a value for each column. The values are not worked out if the result table is full. */
#define RESULT_ADD(result, ...) \
    do { \
        if (result_has_room(result)) { \
            const Value row_values[] = {__VA_ARGS__}; \
            result_append(result, row_values, COUNT_OF(row_values)); \
        } \
    } while (0)

static inline const Value *result_row(const ResultTable *result, size_t row) {
    return &result->cells.at[row * result->column_count];
}

/* For a renderer, which is told by name what to draw. The column must exist. */
size_t result_column(const ResultTable *result, const char *name);

/* The public columns of a table's rows in scope. */
ResultTable *result_of_table(Arena *arena, const Trace *trace, TableId table, size_t limit);
