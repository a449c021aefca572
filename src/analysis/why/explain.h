/* Splits a stretch of a thread's time into causes that add up to it exactly. docs/why.md gives the rules. */
#pragma once

#include "analysis/waits/lock_holders.h"
#include "analysis/why/history.h"

typedef struct {
    WhyCause cause;
    const char *detail; /* may be "" */
    size_t own_size;    /* of that, without a chain */
    int64_t dur;
    uint32_t other_utid; /* that had the core, held the lock or ended the wait; or NONE */
    Str place, caller;   /* the function or slice that `detail` names, and the one around it; or STR_NULL */
    SpanVec waits;       /* for that thread, in time order; none for a core */
    int64_t span_count;  /* how many spans it is the time of; else 0 */
} Share;

typedef VEC(Share) ShareVec;

/* It keeps what it has looked up, so that a second question costs only its own rows. */
typedef struct {
    History history;
    LockHolders holders;
    const bool *is_thread_track;     /* by track; NULL until a slice is asked about, as is the next */
    bool *has_moved;                 /* by slice */
    Map operations, calls;           /* by slice */
    uint32_t *spans_plus_1;          /* by slice; NULL if the trace has no spans */
    const uint32_t *critical_frames; /* see critical_path_frames(); NULL until a frame is asked about */
} Explainer;

/* Needs PART(WHY). It looks at the whole trace, whatever its scope. */
Explainer *explainer_new(Arena *arena, const Trace *trace);

typedef struct {
    uint32_t upid, utid; /* the latter may be NONE */
    Span span;
    uint32_t operation_plus_1, call_plus_1; /* for one that is followed across threads, and for a call; else 0 */
    uint32_t frame_plus_1;
    uint32_t span_plus_1; /* for a row of `span` */
} Stretch;

/* A slice that is async, or has left the thread that began it, is of no thread: what that one did meanwhile was other
 * work. */
Stretch stretch_of_slice(Explainer *explainer, uint32_t slice);

Stretch stretch_of_request(const Trace *trace, uint32_t request);

/* A frame that names no thread is taken for its process's main one. */
Stretch stretch_of_frame(Explainer *explainer, uint32_t frame);

/* The tasks on the critical path of a frame, in time order. */
IndexVec explainer_frame_tasks(Explainer *explainer, Arena *arena, uint32_t frame);

/* Greatest first. */
ShareVec explain(Explainer *explainer, Arena *arena, Stretch stretch);

/* Only those parts of a thread's stretch, which are in time order. */
ShareVec explain_parts(Explainer *explainer, Arena *arena, Stretch stretch, const Span *parts, size_t count);

/* Shares that read alike become one. Greatest first. */
ShareVec shares_merge(Arena *arena, Arena *scratch, ShareVec shares);

/* What another thread mostly did during the waits for it. */
typedef struct {
    uint32_t utid;
    int64_t ts, dur; /* of the first, and of all together */
    Share share;
} Link;

typedef VEC(Link) LinkVec;

/* Empty unless the share is a wait for a known thread. It goes on for as long as that one mostly waited too. */
LinkVec explain_chain(Explainer *explainer, Arena *arena, const Share *share);

/* As explain(), with the chains of the greatest waits told in their details. */
ShareVec explain_with_chains(Explainer *explainer, Arena *arena, Stretch stretch);

/* "loader (30)" */
const char *explainer_thread_name(Explainer *explainer, Arena *arena, uint32_t utid);

/* "running in f", "waiting for a lock held by loader (30)" */
const char *share_phrase(Arena *arena, const Share *share);

const char *why_cause_name(WhyCause cause);
const char *why_cause_phrase(WhyCause cause); /* the same with no detail */
