/* Weights on call stacks, from samples, allocations, throws, lock waits, slices or all time, and the functions that
 * carry them.
 */
#pragma once

#include "analysis/context.h"
#include "model/stacks.h"

typedef enum {
    WEIGH_SAMPLES,
    WEIGH_BYTES,
    WEIGH_THROWS,
    WEIGH_LOCKS,
    WEIGH_SLICES,
    WEIGH_WALL,
    WEIGH_COUNT
} WeightKind;

/* What a profile adds up. A zeroed one takes the usual samples. */
typedef struct {
    WeightKind weigh;
    const char *kind;     /* of samples or allocations */
    const char *event;    /* of samples; it gives way to `kind` */
    const char *type;     /* of exceptions or allocations: a pattern */
    const char *category; /* of slices: a pattern */
    bool keeps_lines;     /* or else each weight is on the stack_merged() of its stack */
    bool only_own;        /* leaves out the frames that are not own code, where a stack has some that are */
    bool folds_inlined;   /* an inlined call counts as part of the function that holds it */
} ProfileParams;

/* Returns what to pass to sample_choice_new(). */
static inline const char *profile_sample_kind(ProfileParams params) { return params.kind ? params.kind : params.event; }

typedef struct {
    const StackTable *stacks; /* the trace's, or one made of its own frames or of the nesting of slices */
    int64_t *self;            /* by stack */
    int64_t *counts;          /* of slices or of samples, by stack; else NULL */
    int64_t *managed;         /* the part of that sampled in managed code; NULL unless samples measure elapsed time */
    int64_t total, managed_total;
    int64_t stackless, stackless_count; /* the parts of `total` and `count` that have no stack */
    int64_t rows;
    int64_t count;           /* of what the rows stand for: one of an aggregated profile is many samples */
    bool count_is_estimated; /* the profile does not tell it */
    double squares;          /* the sum of each sample's amount squared, which says how much chance is in the total */
    int64_t dur;             /* the time that samples stand for; NULL_INT if they stand for none */
    int64_t scale;           /* of all amounts: a power of ten, which is over 1 where weights have fractions */
    Unit unit;
    const char *kind; /* of the samples or allocations taken, if it is only one */
    bool is_of_slices, is_of_requests;
} Profile;

/* Returns the parts that a profile of this weight needs. */
Parts profile_parts(WeightKind weigh);

/* What to add up when the user has not said: samples, unless there are none and there are slices. Needs both.
 * Where all slices are spans, it is their critical paths, once profile_usual_parts() are loaded. */
WeightKind profile_usual_weigh(const AnalysisContext *context, ProfileParams params);

/* Returns what more profile_usual_weigh() needs, for a trace whose slices are loaded. */
Parts profile_usual_parts(const Trace *trace);

Profile profile_new(const AnalysisContext *context, ProfileParams params);

/* Returns a profile of which only the totals may be read. For slices, that saves building their stacks. */
Profile profile_totals(const AnalysisContext *context, ProfileParams params);

/* A profile in which samples that only count are weighed by their time, if they have one. */
Profile profile_in_time(const AnalysisContext *context, ProfileParams params);

/* An amount of the profile in its unit, with its fraction if it has one. It may be NULL_INT. */
static inline Value profile_value(const Profile *profile, int64_t amount) {
    return profile->scale == 1 || amount == NULL_INT ? value_int(amount)
                                                     : value_real((double)amount / (double)profile->scale);
}

/* For each stack, the first one that has the same function and module: a function's number. */
uint32_t *profile_function_ids(Arena *arena, const StackTable *stacks);

/* As profile_function_ids(), for the same line of the same function. */
uint32_t *profile_line_ids(const AnalysisContext *context, const StackTable *stacks);

/* Adds to each function's total, by its number, every subtree of which it is the root, except those below another call
 * of itself. */
void profile_add_totals(Arena *arena, const StackTable *stacks, const uint32_t *ids, const int64_t *self,
                        int64_t *totals);

/* Fills `path` with a stack and its callers, innermost first. */
static inline void stack_path_of(Arena *arena, const StackTable *stacks, uint32_t stack, IndexVec *path) {
    for (path->count = 0; stack != NONE; stack = stacks->parent_id[stack]) *VEC_ADD(arena, path) = stack;
}

/* Children of each node of a forest whose parents come before their children. Node `count` is the root of all. */
typedef struct {
    uint32_t *first_child, *next_sibling;
} TreeLinks;

/* Children are listed in the order in which they stand in `order`, or by number if that is NULL. */
TreeLinks family_of(Arena *arena, const uint32_t *parents, const IndexVec *order, uint32_t count);

/* Returns "elapsed time", "CPU time" or "a counter" for a profile of samples that tell it; else NULL. */
const char *profile_measure_name(const Profile *profile, WeightKind weigh);

/* A function or a module, with the weight of the stacks that end in it. */
typedef struct {
    Str name;
    int64_t self;
} SelfWeight;

typedef VEC(SelfWeight) SelfWeightVec;

/* Returns the self weights by site_label(), heaviest first. */
SelfWeightVec profile_self_weights(const AnalysisContext *context, const Profile *profile);

ResultTable *profile_summary(const AnalysisContext *context, ProfileParams params); /* one row */
ResultTable *profile_functions(const AnalysisContext *context, ProfileParams params, bool by_total,
                               const char *pattern); /* of their names, or NULL */
ResultTable *profile_modules(const AnalysisContext *context, ProfileParams params);
ResultTable *profile_sample_intervals(const AnalysisContext *context, ProfileParams params, int64_t interval_ns);
