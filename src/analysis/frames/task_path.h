/* Critical paths: from a task back through the predecessors that ended last. */
#pragma once

#include "analysis/context.h"

typedef struct {
    IndexVec tasks; /* earliest first */
    uint32_t frame; /* that it goes through, or NONE */
} TaskPath;

/* A zeroed one takes all instances. */
typedef struct {
    const char *name;     /* a pattern */
    const char *task;     /* an id, or a pattern */
    int64_t frame_plus_1; /* the number of a frame that they must meet */
} TaskFilter;

#define ALL_TASKS ((TaskFilter){0})

/* Returns the instances in scope that pass the filter. Raises STATUS_INPUT if there are tasks, and its `task` names
 * none. */
IndexVec tasks_chosen(const AnalysisContext *context, TaskFilter filter);

/* Returns the path into the longest instance of the filter's `task`. With none, the path goes through its frame, or
 * else the worst one: from the task that ends last in the frame back to the frame's start. With no frames, it goes into
 * the task that ends last. */
TaskPath task_path_find(const AnalysisContext *context, TaskFilter filter);

/* By task: the frame on whose critical path it lies, or NONE. `*frame_count` gets how many frames have a path. */
const uint32_t *critical_path_frames(const AnalysisContext *context, int64_t frame_plus_1, int64_t *frame_count);
