/* Which slices an analysis takes: those in scope that pass a filter. */
#pragma once

#include "analysis/context.h"

/* Patterns, as pattern_matches() takes them. NULL matches all. */
typedef struct {
    const char *name, *category;
    bool only_work; /* of a thread, with both ends seen: no async span, lifetime or repaired slice */
} SliceFilter;

#define ALL_SLICES ((SliceFilter){0})

typedef struct {
    const SliceTable *slices;
    Scope scope;
    const bool *has_track;
    bool is_narrowed; /* by more than `left_out` */
    Matcher names, categories;
    Str left_out[5]; /* categories */
    size_t left_out_count;
    bool leaves_repaired_out;
    bool is_narrowed_further; /* by more than tracks and repairs. Only then does choosing change this struct */
} SliceChoice;

/* Unless the filter names a category, `gc`, `jit`, `marker`, clang's totals and the span of PyTorch's recording are
 * taken only with `all_categories`.
 */
SliceChoice slice_choice_new(const AnalysisContext *context, SliceFilter filter, bool all_categories);

bool slice_passes_further(SliceChoice *choice, uint32_t row);

static inline __attribute__((always_inline)) bool slice_is_chosen(SliceChoice *choice, uint32_t row) {
    const SliceTable *slices = choice->slices;
    for (size_t i = 0; i < choice->left_out_count; i++)
        if (slices->category[row] == choice->left_out[i]) return false;
    return !choice->is_narrowed ||
           (choice->has_track[slices->track_id[row]] && !(choice->leaves_repaired_out && slices->repaired[row]) &&
            (!choice->is_narrowed_further || slice_passes_further(choice, row)));
}

/* How many threads may choose at once, as a pipeline takes it. */
static inline unsigned slice_choice_jobs(const SliceChoice *choice) {
    return choice->names.pattern || choice->categories.pattern ? 1 : choice->names.context->trace->jobs;
}

/* Returns the chosen rows, in order, whose names have a mark in an array by string. They are found on all cores. */
IndexVec slices_of_names(Arena *arena, SliceChoice *choice, const uint32_t *marks);

#define EACH_CHOSEN_SLICE(row, choice) \
    for (uint32_t row = 0; row < (choice).slices->table.count; row++) \
        if (slice_is_chosen(&(choice), row))

/* By slice: the part of its self time that is in scope. */
const int64_t *slices_self_in_scope(const AnalysisContext *context);
