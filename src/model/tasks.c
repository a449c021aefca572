#include "model/tasks.h"

/* NONE if there is none. */
static uint32_t instance_of(TaskBuilder *builder, TaskKey task) {
    return *VEC_AT(builder->arena, &builder->open_plus_1, task.number) - 1;
}

static uint32_t instance_open(TaskBuilder *builder, TaskKey task) {
    TaskTable *tasks = &builder->trace->task;
    uint32_t row = instance_of(builder, task);
    if (row != NONE) return row;
    row = task_add(tasks);
    tasks->name[row] = task.name;
    tasks->upid[row] = builder->upid;
    builder->open_plus_1.at[task.number] = row + 1;
    VEC_AT(builder->arena, &builder->waited_for, task.number)->count = 0;
    return row;
}

void tasks_open(TaskBuilder *builder, TaskKey task) { instance_open(builder, task); }

void tasks_end(TaskBuilder *builder, TaskKey task, int64_t ts) {
    TaskTable *tasks = &builder->trace->task;
    uint32_t row = instance_of(builder, task);
    if (row == NONE) return;
    tasks->ts[row] = int_or(tasks->ts[row], ts);
    tasks->dur[row] = ts - tasks->ts[row];
}

void tasks_start(TaskBuilder *builder, TaskKey task, int64_t ts, uint32_t utid) {
    Trace *trace = builder->trace;
    uint32_t row = instance_open(builder, task), run = task_run_add(&trace->task_run);
    tasks_end(builder, task, ts);
    if (trace->task.utid[row] == NONE) trace->task.utid[row] = utid;
    trace->task_run.ts[run] = ts;
    trace->task_run.task_id[run] = row;
    trace->task_run.utid[run] = utid;
}

/* Returns false if the open instance of `to` waits for that one already. */
static bool edge_note(TaskBuilder *builder, uint32_t from_row, TaskKey to) {
    enum { FEW_EDGES = 16 };
    IndexVec *known = &builder->waited_for.at[to.number];
    VEC_EACH(const uint32_t, row, *known) {
        if (*row == from_row) return false;
    }
    if (known->count < FEW_EDGES) return *VEC_ADD(builder->arena, known) = from_row, true;
    builder->more_edges.arena = builder->arena;
    return ++*map_at(&builder->more_edges, from_row, instance_of(builder, to)) == 0; /* from NONE */
}

void tasks_depend(TaskBuilder *builder, TaskKey from, TaskKey to) {
    TaskEdgeTable *edges = &builder->trace->task_edge;
    uint32_t from_row = instance_of(builder, from);
    if (from_row == NONE) return;
    uint32_t to_row = instance_open(builder, to);
    if (!edge_note(builder, from_row, to)) return;
    uint32_t edge = task_edge_add(edges);
    edges->from_id[edge] = from_row;
    edges->to_id[edge] = to_row;
}

void tasks_close(TaskBuilder *builder, TaskKey task) {
    *VEC_AT(builder->arena, &builder->open_plus_1, task.number) = 0;
}
