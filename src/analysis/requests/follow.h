/* Follows requests and activities from thread to thread, by their events. It fills `operation`, `request`, `task_wait`
 * and `operation_run`; docs/requests.md gives the rules. */
#pragma once

#include "model/trace.h"

/* Returns, for each operation that it has added, the wait whose continuation ended it, or NONE. */
IndexVec operations_follow(Trace *trace, Arena *scratch);
