/* Runs SQL and prints its results, for `weft query` and its shell. */
#pragma once

#include "cli/run.h"
#include "query/query.h"

/* In JSON the first result is `rows`, and later ones are `rows_2` and so on. */
Status statements_run(Run *run, Query *query, const char *sql, bool is_interactive, Error *error);
