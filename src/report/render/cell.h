/* One value as text for people. */
#pragma once

#include "analysis/result_table.h"
#include "analysis/value_text.h"

/* With human units. A time is shown from `origin_ts`. Adds nothing for NULL. */
void cell_add_text(Text *text, Value value, Unit unit, int64_t origin_ts);

/* As cell_add_text(), for a column that may be a change, or take its unit from its row. */
void cell_add_in_row(Text *text, const ResultColumn *columns, const Value *row, size_t column, int64_t origin_ts);

/* `pause_dur` is "pause": the unit shows in each cell. */
const char *column_heading(Arena *arena, const ResultColumn *column);
