/* What the parts of operations went to: awaits, and on a thread its waits, collections, the JIT and running code. */
#pragma once

#include "analysis/waits/callees.h"
#include "model/scope.h"

typedef enum { TIME_RUNNING, TIME_READY, TIME_WAITING, TIME_AWAITING, TIME_UNKNOWN } TimeKind;

typedef struct {
    uint32_t group;
    TimeKind kind;
    Cause cause;
    uint32_t stack;     /* for an await, the own frame that it is blamed on; may be NONE */
    uint32_t wait;      /* the row of `wait` of a thread that waits; else NONE */
    uint32_t task_wait; /* for an await; else NONE */
    int64_t dur, samples;
    Span span; /* empty for running, which is shared out by samples */
    Str place; /* of time in spans, whose kind is unknown: see `span_node` */
    SpanRole role;
} OperationTime;

typedef VEC(OperationTime) OperationTimeVec;

/* `groups` has a small number for each row of `operation_part`, or NONE to leave it out. The times of a group add up
 * to its parts. Needs PART(WHY). */
OperationTimeVec operation_times(const AnalysisContext *context, Callees *callees, const uint32_t *groups);

/* `running`, `call`, `gc` and so on. */
const char *operation_time_name(const Trace *trace, const OperationTime *time);

/* Returns NONE for each part. */
uint32_t *part_groups_new(const AnalysisContext *context);

/* Sets the group of each part of an operation. */
static inline void part_groups_set(const Trace *trace, uint32_t *groups, uint32_t operation, uint32_t group) {
    for (uint32_t part = trace->operation.first_part[operation]; part < trace->operation.end_part[operation]; part++)
        groups[part] = group;
}

/* What an await's own time is for: `sleep` for a delay, `starvation` for the pool's queue, and else `wait`. */
Cause task_wait_cause(const Trace *trace, uint32_t wait);
