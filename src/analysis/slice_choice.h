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
    Str left_out[5]; /* categories; NONE for none */
    bool leaves_repaired_out;
} SliceChoice;

/* Unless the filter names a category, `gc`, `jit`, `marker`, clang's totals and the span of PyTorch's recording are
 * taken only with `all_categories`.
 */
SliceChoice slice_choice_new(const AnalysisContext *context, SliceFilter filter, bool all_categories);

static inline bool slice_is_chosen(SliceChoice *choice, uint32_t row) {
    const SliceTable *slices = choice->slices;
    Str category = slices->category[row];
    if (category == choice->left_out[0] || category == choice->left_out[1] || category == choice->left_out[2] ||
        category == choice->left_out[3] || category == choice->left_out[4])
        return false;
    return !choice->is_narrowed ||
           (choice->has_track[slices->track_id[row]] && !(choice->leaves_repaired_out && slices->repaired[row]) &&
            scope_meets(&choice->scope, slices->ts[row], slices->dur[row]) &&
            matcher_has(&choice->names, slices->name[row]) && matcher_has(&choice->categories, category));
}

#define EACH_CHOSEN_SLICE(row, choice) \
    for (uint32_t row = 0; row < (choice).slices->table.count; row++) \
        if (slice_is_chosen(&(choice), row))

/* By slice: the part of its self time that is in scope. */
const int64_t *slices_self_in_scope(const AnalysisContext *context);
