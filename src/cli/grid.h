/* A table as aligned text. Rows are held back a batch at a time to measure them, so a result of any size streams. */
#pragma once

#include "cli/output.h"

/* For the table that `out` has under way. */
Grid *grid_new(Output *out);

/* Before the first row, for a table that is known whole. See output_result(). */
void grid_prepare(Grid *grid, const ResultTable *result, const char *bars);

void grid_add(Grid *grid, const Value *values);
void grid_flush(Grid *grid);
