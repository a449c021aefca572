/* Why one frame, slice or stretch of a thread took as long as it did, beside the median one of its kind. */
#pragma once

#include "analysis/frames/growth.h"
#include "analysis/why/explain.h"

typedef struct {
    Explainer *explainer;
    const char *what; /* `frame`, `slice` or `range` */
    Str name;         /* of a slice */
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
    int64_t durs[CAUSE_COUNT], median_durs[CAUSE_COUNT];
} Why;

/* The slowest slice that has the context's `name`, or its frame. With neither: the time in scope of the thread in scope
 * if `of_range`; else the worst frame, else the longest slice. NULL if there is none. Raises STATUS_INPUT if what is
 * named is not there. Needs PART_WHY. */
const Why *why_find(const AnalysisContext *context, bool of_range);

/* These take the Why in the context's `state`, or else find one. */
const Why *why_of(const AnalysisContext *context);
Analysis why_subject; /* one row */
Analysis why_causes, why_details, why_chain;
Analysis why_clocks; /* empty for one recording */
Analysis why_advice; /* what to record, to learn more */

/* The `why` table of one slice, in the arena. */
const Table *why_tabulate(Explainer *explainer, Arena *arena, Strings *strings, uint32_t slice);
