/* Splits the time that the user waits for, so that it adds up. A wait for another thread is followed to that thread.
 * docs/diagnosis.md gives the rules. */
#pragma once

#include "analysis/requests/operation_times.h"
#include "analysis/waits/lock_holders.h"
#include "analysis/waits/running.h"
#include "diagnosis/workload.h"

typedef enum {
    ACTIVITY_RUNNING,
    ACTIVITY_WAITING,
    ACTIVITY_AWAITING, /* of a request, with no thread */
    ACTIVITY_READY,
    ACTIVITY_IDLE,    /* waiting for work or for events, or for the moment that it takes to wake */
    ACTIVITY_UNKNOWN, /* the thread's switches are missing */
} Activity;

static inline const char *activity_name(Activity activity) {
    static const char *const names[] = {"running", "waiting", "awaiting", "ready", "idle", "unknown"};
    return names[activity];
}

static inline Activity activity_of_time(TimeKind kind) {
    static const Activity activities[] = {[TIME_RUNNING] = ACTIVITY_RUNNING,
                                          [TIME_READY] = ACTIVITY_READY,
                                          [TIME_WAITING] = ACTIVITY_WAITING,
                                          [TIME_AWAITING] = ACTIVITY_AWAITING,
                                          [TIME_UNKNOWN] = ACTIVITY_UNKNOWN};
    return activities[kind];
}

/* Where some of the path's time lay. It has no padding, so that equal places are equal bytes. */
typedef struct {
    uint32_t activity, cause;
    uint32_t utid, stack;
    uint32_t waiter_utid, waiter_stack; /* that waited for this thread meanwhile, or NONE */
    uint32_t other_utid;                /* that held the lock or had the core, or NONE */
    Str call, object;
    Str slice; /* the innermost one, where there is no stack */
    Str route; /* the name of the requests whose time it is, or STR_NULL */
} PathPlace;

typedef struct {
    PathPlace place;
    int64_t dur;
    int64_t count;        /* of waits, or of samples */
    int64_t parallel_dur; /* of running: the part beside another worker. Of being ready: the part beside an idle core */
    int64_t threads_dur;  /* on a sampled path: of the waits themselves, which its threads may be in at once */
    int64_t uncounted_dur; /* on a sampled path: of waits that only samples tell of */
    Span longest;          /* of the waits */
    Str started;           /* a program that the waits were for, if it was started many times */
    int64_t starts;
} PathCost;

typedef VEC(PathCost) PathCostVec;

typedef struct {
    PathCostVec costs;
    VEC(ThreadSpanVec) holds; /* by cost: for waits for a lock, the same times of its holders */
    int64_t dur, unknown_dur;
    bool is_sampled; /* so that its unknown time is not like the rest */
} CriticalPath;

/* Notes who held the lock during a part of a wait that was added to a cost. */
void path_holds_add(CriticalPath *path, LockHolders *holders, const PathCost *cost, uint32_t wait, Span part);

/* A stretch of a path. Those of one depth do not overlap. */
typedef struct {
    Span span;
    Activity activity;
    Cause cause;
    uint32_t utid;                  /* may be NONE */
    uint32_t other_utid;            /* that had the core, held the lock or ended the wait; or NONE */
    uint32_t wait, task_wait, task; /* the row that it is of, or NONE */
    uint32_t depth; /* 0 for the path itself; from 1 for a wait for the thread on which the path goes on meanwhile */
    uint32_t span_plus_1; /* the row of `span` that it is in */
} PathStep;

typedef VEC(PathStep) PathStepVec;

static inline PathStep path_step(Span span, Activity activity, Cause cause, uint32_t utid) {
    return (PathStep){span, activity, cause, utid, NONE, NONE, NONE, NONE};
}

/* Appends a step that is in a row of `wait`, cut by the threads that blocked it. */
void wait_steps_add(LockHolders *holders, PathStep step, PathStepVec *steps);

/* The path that critical_path_find() adds up, in no order. */
PathStepVec critical_path_steps(const AnalysisContext *context, const Workload *workload, Callees *callees,
                                ThreadSpan whole);

/* The spans must not overlap. */
CriticalPath critical_path_find(const AnalysisContext *context, const Workload *workload, Callees *callees,
                                ThreadSpanVec spans);
