/* From starts, ends and dependencies, in time order, to `task`, `task_run` and `task_edge`. A task is known by a small
 * number, and has at most one open instance. What needs the finished slices is left to analysis/frames/task_links.h. */
#pragma once

#include "model/trace.h"

typedef struct {
    uint32_t number;
    Str name;
} TaskKey;

/* Ready for use once the first three are set. */
typedef struct {
    Arena *arena;
    Trace *trace;
    uint32_t upid;
    VEC(IndexVec) waited_for; /* by task: the first few instances that its open one waits for */
    Map more_edges;           /* past those, by both instances */
    IndexVec open_plus_1;     /* by task */
} TaskBuilder;

/* Opens an instance if none is open. */
void tasks_open(TaskBuilder *builder, TaskKey task);

/* Notes that a task starts to run. `utid` may be NONE. */
void tasks_start(TaskBuilder *builder, TaskKey task, int64_t ts, uint32_t utid);

/* Extends the open instance, if any, which stays open. */
void tasks_end(TaskBuilder *builder, TaskKey task, int64_t ts);

/* If `from` is open, `to` waits for it, and is opened if need be. */
void tasks_depend(TaskBuilder *builder, TaskKey from, TaskKey to);

/* The task's next mention will be a new instance. */
void tasks_close(TaskBuilder *builder, TaskKey task);
