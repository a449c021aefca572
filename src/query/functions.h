/* The SQL functions that Weft adds to SQLite's. */
#pragma once

#include "model/schema.h"

typedef struct {
    const char *name, *arguments, *help;
    Parts needs;
} SqlFunction;

extern const SqlFunction sql_functions[];
extern const size_t sql_function_count;
