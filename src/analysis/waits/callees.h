/* What a stack is doing, by the names of the functions that its innermost own frame calls. */
#pragma once

#include "analysis/context.h"

/* What it means to be inside a function. */
typedef struct {
    uint8_t cause;       /* CAUSE_NONE if nothing special */
    bool only_running;   /* a wait in it may be for anything, as one in read() may */
    bool is_system_call; /* or leads straight to one */
    bool is_semaphore;   /* which is a lock only if those who wait for it also post it */
    bool parks_thread;   /* on a word of its own, whose address is not that of the lock */
} CallMeaning;

/* `name` is that of a function or a system call, or a kernel's reason for a wait. */
CallMeaning call_meaning(const char *name);

typedef struct {
    uint32_t own;    /* the innermost own frame, or NONE */
    uint32_t callee; /* the frame that gave the cause, or NONE */
    /* The outermost call under `own` that has a cause decides: a lock inside a queue is the queue's affair. */
    uint8_t running_cause, waiting_cause; /* CAUSE_NONE if none has */
    bool in_system_call, is_known;
    uint8_t library_depth;        /* of calls under `own` that are not of a language's containers */
    bool on_semaphore, is_parked; /* of the call that gave `waiting_cause` */
} StackMeaning;

/* Memory that a library takes deep in its own work is part of that work, and not the caller's to reuse. */
static inline bool meaning_is_deep(StackMeaning meaning) {
    enum { MOST_CALLS = 3 };
    return meaning.own != NONE && meaning.library_depth > MOST_CALLS;
}

typedef struct {
    const Trace *trace;
    Arena *arena;
    StackMeaning *stacks;
    Map calls; /* by name, into `meanings` */
    VEC(CallMeaning) meanings;
    IndexVec path; /* scratch */
} Callees;

Callees callees_new(Arena *arena, const Trace *trace);

/* call_meaning(), remembered. */
CallMeaning callees_call(Callees *callees, Str name);

/* `stack` may be NONE. */
StackMeaning callees_of(Callees *callees, uint32_t stack);
