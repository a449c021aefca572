/* Why one frame, slice or stretch of a thread took as long as it did, beside the median one of its kind. */
#pragma once

#include "analysis/frames/growth.h"
#include "analysis/why/explain.h"

typedef struct {
    Explainer *explainer;
    const char *what; /* `request`, `frame`, `slice`, `range` or `run` */
    Str name;         /* of a slice, or of the program that is run */
    int64_t number;   /* of a frame */
    uint32_t slice;   /* may be NONE */
    Stretch stretch;
    ShareVec shares;
    LinkVec chain; /* of its greatest wait for another thread */
    bool has_states;
    Growth grown;                     /* in a frame: the work, on any thread, that gained most self time; else zeroed */
    int64_t instances;                /* of its kind in scope, itself included */
    int64_t median_dur;               /* NULL_INT if it is the only one */
    const int64_t *median_share_durs; /* for each share: how much of the median one had the same cause and detail */
    int64_t durs[WHY_CAUSE_COUNT], median_durs[WHY_CAUSE_COUNT];
} Why;

/* What to explain. With none of these it is the slowest request, or the worst frame, or else the longest slice. */
typedef struct {
    uint32_t slice_plus_1;
    const char *slice_name; /* a pattern, for the slowest slice that matches */
    int64_t frame_plus_1;   /* a frame's number */
    bool of_range;          /* the time in scope of the thread in scope, unless one of the others is given */
    uint32_t request_plus_1, frame_row_plus_1;
} WhyParams;

/* Returns NULL if there is nothing to explain. Raises STATUS_INPUT if what is named is not there. Needs PART(WHY). */
const Why *why_find(const AnalysisContext *context, WhyParams params);

/* Whether a `why` that nobody asked for by name is of a frame, or of a thread's own work. It may be NULL. */
bool why_is_telling(const Trace *trace, const Why *why);

/* What to record, to learn more about a cause. */
typedef struct {
    WhyCause cause;
    const char *text;
} Advice;

typedef VEC(Advice) AdviceVec;

/* `why` may be NULL. */
AdviceVec why_advice_find(const AnalysisContext *context, const Why *why);

/* Each of these tables is empty if `why` is NULL. */
ResultTable *why_subject(const AnalysisContext *context, const Why *why); /* one row */
ResultTable *why_causes(const AnalysisContext *context, const Why *why);
ResultTable *why_details(const AnalysisContext *context, const Why *why);
ResultTable *why_chain(const AnalysisContext *context, const Why *why);
ResultTable *why_advice(const AnalysisContext *context, const Why *why);

/* How each later recording was aligned with the first. */
ResultTable *why_clocks(const AnalysisContext *context);

/* The `why` table of one slice, in the arena. */
const Table *why_tabulate(Explainer *explainer, Arena *arena, Strings *strings, uint32_t slice);
