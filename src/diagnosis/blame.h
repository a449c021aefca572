/* Adds up the costs of a critical path by cause and culprit. The culprit is the innermost function of the user's own
 * code; else a module, a slice or a program. */
#pragma once

#include "diagnosis/critical_path.h"

typedef struct {
    Cause cause;
    Activity activity; /* of most of it */
    Str culprit;       /* STR_NULL if only its program is known */
    Str program;
    int64_t dur, waited_dur, parallel_dur, threads_dur, uncounted_dur;
    int64_t waits, samples;
    Span longest; /* of the waits */
    Str started;  /* as in a PathCost */
    int64_t starts;

    /* Each of these is the one with the most time, or NONE. */
    uint32_t site;  /* the culprit's frame, on its costliest line */
    uint32_t stack; /* whole */
    uint32_t utid, other_utid;
    uint32_t waiter_site; /* the own frame of a thread that waited for it */
    Str callee, call, object, route;
    int64_t callee_dur, other_dur, object_dur, route_dur;
    size_t process_count;
    bool is_runtime_startup; /* of .NET, whatever it did for that; `culprit` is then the host's entry point */
} Blame;

typedef struct {
    CriticalPath path;
    VEC(Blame) blames;  /* greatest first; none is of unknown time */
    uint32_t *of_costs; /* by cost: its blame, or NONE */
} Blames;

Blames blames_find(const AnalysisContext *context, Callees *callees, CriticalPath path);

/* The time of which shares are taken. Where switches were left out for a while, that is the time which they cover. */
static inline int64_t blames_dur(const Blames *blames) {
    return blames->path.dur - (blames->path.is_sampled ? 0 : blames->path.unknown_dur);
}

static inline bool blames_are_alike(const Blame *a, const Blame *b) {
    return a->cause == b->cause && a->culprit == b->culprit && a->program == b->program;
}

/* Whether nothing is known of it but that its thread ran, or waited. */
static inline bool blame_is_unexplained(const Blame *blame) {
    bool is_known_idle = blame->activity == ACTIVITY_IDLE && (blame->call || blame->stack != NONE);
    return !blame->culprit && !is_known_idle &&
           (blame->cause == CAUSE_CPU || (blame->cause == CAUSE_WAIT && !blame->object));
}

/* `holder` is what the holder did during the waits of `lock`. */
static inline bool blames_are_deadlocked(const Blame *lock, const Blame *holder) {
    return holder->cause == CAUSE_LOCK && holder->other_utid == lock->utid && holder->waits == 1 && lock->waits == 1 &&
           holder->waited_dur > lock->waited_dur / 10 * 9;
}

/* Returns what the holders of a lock mostly did during the waits for it; NULL if that is not known. */
const Blame *blame_holders(const AnalysisContext *context, const Workload *workload, Callees *callees,
                           const Blames *blames, const Blame *lock);
