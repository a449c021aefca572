/* What one thread or core did around some time, from any of the sources that saw it. Each list of rows is made when it
 * is first needed, by one pass over its table. */
#pragma once

#include "analysis/context.h"
#include "model/scope.h"

typedef struct RowList RowList;

/* Ready for use once `context` and the arena of `indexes` are set. Valid until the tables change. */
typedef struct {
    AnalysisContext context; /* of the whole trace */
    Map indexes;             /* by table and thread or core */
    VEC(RowList *) lists;
} History;

/* The thread, and those of other recordings of the same time that have its ids. */
IndexVec history_same_tid_threads(History *history, Arena *arena, uint32_t utid);

/* The rows of `thread_state`, `sample`, `slice`, `wait`, `contention`, `jit`, `io` or `page_fault` that meet the span,
 * in time order. Slices are the program's own. */
IndexVec history_of_thread(History *history, Arena *arena, TableId table, uint32_t utid, Span span);

/* Returns the rows of `sched` that meet the span, for a core of the thread's recording. */
IndexVec history_of_core(History *history, Arena *arena, uint32_t utid, uint16_t cpu, Span span);

/* Returns the rows of `gc_pause` that meet the span, for a process in any recording. */
IndexVec history_of_pauses(History *history, Arena *arena, uint32_t upid, Span span);
