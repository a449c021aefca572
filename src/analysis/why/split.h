/* The state of splitting one stretch of a thread's time. Each kind of evidence in turn claims what is still unclaimed,
 * so the shares add up to the whole. */
#pragma once

#include "analysis/why/explain.h"

/* The way in which a reason is put into words. */
typedef enum {
    REASON_IN,            /* `place`, if there is one */
    REASON_OF_COLLECTION, /* `row` of `gc` */
    REASON_OF_OPERATION,  /* `place` is its kind, and `row` the Str of its path */
    REASON_OF_TASK,       /* `place` is its name, and `other` its thread */
    REASON_OF_DISK_WAIT,
    REASON_OF_STOP,
    REASON_OF_NATIVE_CODE,
    REASON_OF_NO_CORE,
    REASON_OF_NO_THREAD,
} ReasonForm;

/* Has no padding, so that equal reasons are equal bytes. */
typedef struct {
    uint32_t cause, wording;
    Str place;
    Str caller;          /* the program's own code around `place`, if that is not */
    uint32_t other, row; /* may be NONE */
} Reason;

static inline Reason reason_of(WhyCause cause, ReasonForm wording, Str place) {
    return (Reason){cause, wording, place, STR_NULL, NONE, NONE};
}

typedef struct {
    Span span;
    Reason reason;
} Mark;

typedef VEC(Mark) MarkVec;
typedef struct {
    Explainer *explainer;
    Arena *arena;
    const Trace *trace;
    Span span;
    IndexVec same_tid_threads;
    SpanVec unclaimed; /* in order */
    SpanVec own_parts; /* for an operation: in between, the thread's samples are of other work. Else empty */
    Interner reasons;
    ShareVec shares; /* by reason */
    MarkVec marks;   /* of the evidence under way */
} Split;

static inline void split_mark(Split *split, int64_t ts, int64_t dur, Reason reason) {
    if (dur > 0) *VEC_ADD(split->arena, &split->marks) = (Mark){{ts, ts + dur}, reason};
}

/* split.c. Takes what the marks cover out of `from`, and clears them. Of two that overlap the first to start has it.
 * It goes into `taken` if that is not NULL, and else into the shares. */
void split_claim(Split *split, SpanVec *from, SpanVec *taken);
void split_book(Split *split, Reason reason, int64_t dur, Span stretch);

/* The rows of all threads with the tid that meet a span, in time order. */
IndexVec split_rows(const Split *split, TableId table, Span span);

/* places.c. These say in what code the time lay. */
void places_book_running(Split *split, SpanVec running);
void places_book_rest(Split *split);
Reason places_of_wait(Split *split, Reason reason, Span wait);

/* Whether samples show the thread in one call outside managed code from before a span until after it. */
bool places_show_waiting(Split *split, Span span);

/* wording.c */
const char *reason_text(Split *split, Reason reason);
