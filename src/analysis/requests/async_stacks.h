/* What the stack of an await tells. */
#pragma once

#include "model/trace.h"

typedef struct {
    uint32_t site;          /* the innermost own frame of the method and its synchronous callers, or NONE */
    uint32_t finished;      /* for the stack of a wait's end: the own async method whose return ended it, or NONE */
    uint32_t before_tracer; /* the stack without the frames that write the event */
    bool is_of_lock;        /* it waits for a lock that the runtime does not report as contention */
    bool has_caller;        /* the thread goes back to one, and not to the pool or to what resumed the method */
    bool is_of_timer;       /* for the stack of a wait's end: a delay has run out */
    bool is_in_pool;        /* it runs a work item of the thread pool */
    bool is_known;
} AsyncStack;

typedef struct {
    const Trace *trace;
    Arena *arena;
    VEC(AsyncStack) stacks;
} AsyncStacks;

/* `stack` may be NONE. */
AsyncStack async_stack_of(AsyncStacks *stacks, uint32_t stack);

/* Whether a frame resumes a method after an await. What lies beyond it completed the task, and did not call the method.
 */
bool frame_resumes_method(const Trace *trace, uint32_t stack);
