/* The SQL shell, with history and completion. */
#pragma once

#include "cli/run.h"
#include "query/query.h"

/* Until the end of input. Only a failure to write, or to get memory, ends it early. */
Status shell_run(Run *run, Query *query, Error *error);
