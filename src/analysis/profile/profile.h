/* Weights on call stacks, from samples, allocations, throws, lock waits or slices, and the functions that carry them.
 */
#pragma once

#include "analysis/context.h"

typedef struct {
    const StackTable *stacks; /* the trace's, or one made of the nesting of slices */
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
} Profile;

/* What the context's `weigh` needs. */
Parts profile_parts(Weigh weigh);

/* What to add up when the user has not said: samples, unless there are none and there are slices. Needs both. */
Weigh profile_usual_weigh(const AnalysisContext *context);

Profile profile_new(const AnalysisContext *context);

/* A profile in which samples that only count are weighed by their time, if they have one. */
Profile profile_in_time(const AnalysisContext *context);

/* An amount of the profile in its unit, with its fraction if it has one. It may be NULL_INT. */
static inline Value profile_value(const Profile *profile, int64_t amount) {
    return profile->scale == 1 || amount == NULL_INT ? value_int(amount)
                                                     : value_real((double)amount / (double)profile->scale);
}

/* For each stack, the first one that has the same function and module: a function's number. */
uint32_t *profile_function_ids(Arena *arena, const StackTable *stacks);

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
} Family;

/* Children are listed in the order in which they stand in `order`, or by number if that is NULL. */
Family family_of(Arena *arena, const uint32_t *parents, const IndexVec *order, uint32_t count);

Analysis profile_summary; /* one row */
Analysis profile_functions, profile_modules;
Analysis profile_leaders;          /* by site_label(), with short names */
Analysis profile_sample_intervals; /* of the samples that profile_new() takes */

/* Fills `function_summary` from the samples in scope that are chosen by default. */
void profile_tabulate(Trace *trace);
