/* Tables as named arrays of one JSON object, with an object for each row. */
#pragma once

#include "analysis/result_table.h"

/* Opens a table, and the whole object if it `is_first`. Returns the keys for its rows, which lie in the arena. */
const Bytes *json_begin_table(Text *text, Arena *arena, const char *name, const ResultColumn *columns, size_t count,
                              bool is_first);
void json_add_row(Text *text, const Bytes *keys, const Value *values, size_t count, bool is_first);
void json_end_table(Text *text, bool has_rows);
void json_end_tables(Text *text);

/* Returns a copy of a column's name, with a number after it if it is taken, as in a join. It is taken from then on. */
const char *json_unique_name(Interner *taken, const char *name);
