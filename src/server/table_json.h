/* A table for the page: its columns, its plain values, and each number as the terminal would show it. */
#pragma once

#include "analysis/result_table.h"
#include "server/json_writer.h"

/* Writes the array `stack` of the functions from a frame outwards, and beside it `sources`, which has the module, file
 * and line of each, and whether it is inlined or own code. The frame may be NONE. */
void json_put_stack(JsonWriter *json, const Trace *trace, uint32_t stack);

/* `trace` gives the origin of times, and is NULL for no texts. */
void json_put_table(JsonWriter *json, const char *key, const ResultTable *result, const Trace *trace);
