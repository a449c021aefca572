/* Links the runs of tasks to their zones, and works out each instance's times and its critical predecessor. */
#pragma once

#include "model/trace.h"

/* Slices and tasks are finished, and in time order. */
void task_links_make(Trace *trace);

/* NULL_INT for one that never ran. */
static inline int64_t task_end_ts(const TaskTable *tasks, uint32_t row) {
    return tasks->ts[row] == NULL_INT ? NULL_INT : tasks->ts[row] + tasks->dur[row];
}
