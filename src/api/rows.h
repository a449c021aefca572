/* A table of a result, held by column and laid out as Arrow takes it. */
#pragma once

#include "api/shared_arena.h"
#include "query/query.h"
#include "weft/weft.h"

typedef union {
    int64_t integer; /* for text, its number in the column's `texts` */
    double real;
} Cell;

typedef struct {
    const char *name;
    VEC(Cell) cells;
    VEC(uint8_t) kinds; /* a ValueKind for each cell, with VALUE_TEXT for JSON too */
    Interner texts;

    /* Set by rows_finish(). */
    ValueKind kind; /* that can stand for them all */
    bool is_mixed;
    const Cell *uniform; /* the cells as that kind */
} RowsColumn;

struct weft_rows {
    SharedArena *shared;
    const char *name;
    RowsColumn *columns;
    size_t column_count, row_count, omitted;
};

/* Everything is copied into the arena. */
weft_rows *rows_new(SharedArena *shared, const char *name, const ResultColumn *columns, size_t count);
void rows_add(weft_rows *rows, const Value *values);
void rows_finish(weft_rows *rows);

/* Returns whole columns of a table, finished. */
weft_rows *rows_of_table(SharedArena *shared, Arena *scratch, const char *name, const Trace *trace, PlainSelect select);
