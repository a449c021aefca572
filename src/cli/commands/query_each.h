/* `weft query --each`: one result from many traces, each loaded by itself. */
#pragma once

#include "cli/run.h"

Status query_each(Run *run, const char *sql, Error *error);
