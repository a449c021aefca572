/* A table as aligned text. Rows are held back a batch at a time to measure them, so a result of any size streams. */
#pragma once

#include "analysis/result_table.h"
#include "report/render/output.h"

typedef struct Grid Grid;

Grid *grid_new(Arena *arena, Output *out, const ResultColumn *columns, size_t count, const char *null_text);

/* Before the first row, for a table that is known whole. See table_writer_result(). */
void grid_prepare(Grid *grid, const ResultTable *result, const char *bars);

void grid_add(Grid *grid, const Value *values);
void grid_flush(Grid *grid);
