/* One value in CSV, or in text for people. */
#pragma once

#include "analysis/result_table.h"
#include "analysis/value_text.h"

/* Text that a spreadsheet would run as a formula gets a `'` before it. */
void cell_add_csv(Text *text, Value value, bool terminal);

/* With human units. A time is shown from `origin_ts`. Adds nothing for NULL. */
void cell_add_text(Text *text, Value value, Unit unit, int64_t origin_ts);

/* The same for a column that may be a change, or take its unit from its row. */
void cell_add_in_row(Text *text, const ResultColumn *columns, const Value *row, size_t column, int64_t origin_ts);

static inline double cell_number(Value value) {
    return value.kind == VALUE_REAL ? value.real : value.kind == VALUE_INT ? (double)value.integer : 0;
}

void row_add_csv(Text *text, const Value *values, size_t count, bool terminal);

/* `pause_dur` is "pause": the unit shows in each cell. */
const char *column_heading(Arena *arena, const ResultColumn *column);
