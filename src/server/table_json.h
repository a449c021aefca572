/* A table for the page: its columns, its plain values, and each number as the terminal would show it. */
#pragma once

#include "analysis/result_table.h"
#include "server/json_writer.h"

/* `trace` gives the origin of times, and is NULL for no texts. */
void json_put_table(JsonWriter *json, const char *key, const ResultTable *result, const Trace *trace);
