/* Who held a lock during a wait for it. A long wait outlasts its first holder, as the lock goes to others in the queue.
 */
#pragma once

#include "analysis/intervals.h"
#include "base/map.h"

/* Some time of a thread. */
typedef struct {
    Span span;
    uint32_t utid;
} ThreadSpan;

typedef VEC(ThreadSpan) ThreadSpanVec;

/* Ready for use once its first two fields are set. */
typedef struct {
    const Trace *trace;
    Arena *arena;
    Map indexes;              /* by process and address */
    VEC(ThreadSpanVec) locks; /* for each, the moments at which a thread is known to have had it, in time order */
} LockHolders;

/* Cuts a part of the wait that is a row of `contention` by holder, and appends the pieces. A holder may be NONE. */
void holders_of_contention(LockHolders *holders, uint32_t contention, Span part, Arena *arena, ThreadSpanVec *pieces);

/* The same for a row of `wait`, of any kind. Without the runtime's events, all of it is its blocker's. */
void holders_of_wait(LockHolders *holders, uint32_t wait, Span part, Arena *arena, ThreadSpanVec *pieces);
