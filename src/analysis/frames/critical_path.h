/* Critical paths: from a task back through the predecessors that ended last. */
#pragma once

#include "analysis/context.h"

typedef struct {
    IndexVec tasks; /* earliest first */
    uint32_t frame; /* that it goes through, or NONE */
} CriticalPath;

/* Into the longest instance of the context's `task`. With none, through its frame, or else the worst one: from the task
 * that ends last in the frame back to the frame's start. With no frames, into the task that ends last. Raises
 * STATUS_INPUT if there are tasks and the context names none of them. */
CriticalPath critical_path_find(const AnalysisContext *context);

/* By task: the frame on whose critical path it lies, or NONE. `*frame_count` gets how many have one. */
const uint32_t *critical_path_frames(const AnalysisContext *context, int64_t *frame_count);

/* The instances in scope that match the context's `name` and `task`, and meet its frame if it has one. */
IndexVec tasks_chosen(const AnalysisContext *context);
