/* A table for the page: its columns, its plain values, and each number as the terminal would show it. */
#pragma once

#include "analysis/result_table.h"

/* An integer that a double cannot hold is a string. `trace` gives the origin of times, and is NULL for no texts. */
void table_write_json(const ResultTable *result, const Trace *trace, Text *text);
