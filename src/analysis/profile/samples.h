/* Which samples go together, and what each adds to a profile. Commands, findings and exports all weigh them here. */
#pragma once

#include "analysis/context.h"
#include "analysis/profile/sample_dur.h"
#include "model/scope.h"

/* Samples that measure different things are never added. Unless a kind is asked for, those of CPU
 * time are taken if any, then those of cycles, then those of another counter, and then those of elapsed time. */
typedef struct {
    const Trace *trace;
    SampleTable samples;
    Scope scope;
    Str taken;        /* NONE if all kinds are */
    const char *kind; /* NULL if all kinds are taken */
    Unit unit;        /* of sample_amount() */
    bool is_by_time;  /* the samples last until the next, so they are not worth the same and their time is added up */
    int64_t scale;    /* of amounts: a power of ten, which is over 1 where weights have fractions */
} SampleChoice;

/* `asked` is a kind of sample or a perf event, or NULL. */
SampleChoice sample_choice_new(const AnalysisContext *context, const char *asked);

static inline bool sample_is_in_scope(const SampleTable *samples, const Scope *scope, uint32_t row) {
    return !scope_is_narrowed(scope) ||
           (scope_has_thread(scope, samples->utid[row]) &&
            scope_has_moment(scope, samples->utid[row], samples->ts[row]) &&
            scope_meets(scope, samples->ts[row], samples->lasts_to_next[row] ? samples->sampled_dur[row] : 0));
}

static inline bool sample_is_chosen(const SampleChoice *choice, uint32_t row) {
    return (choice->samples.kind[row] == choice->taken || choice->taken == NONE) &&
           sample_is_in_scope(&choice->samples, &choice->scope, row);
}

#define EACH_CHOSEN_SAMPLE(row, choice) \
    for (uint32_t row = 0; row < (choice).samples.table.count; row++) \
        if (sample_is_chosen(&(choice), row))

/* Returns the rows of the samples that sample_choice_new() takes. */
IndexVec samples_chosen(const AnalysisContext *context, const char *asked);

/* The time in scope that a chosen sample stands for, or NULL_INT. */
static inline int64_t sample_dur(const SampleChoice *choice, uint32_t row) {
    const SampleTable *samples = &choice->samples;
    return samples->lasts_to_next[row] ? scope_clip(&choice->scope, samples->ts[row], samples->sampled_dur[row])
                                       : samples->sampled_dur[row];
}

/* What a chosen sample adds to a profile. */
static inline int64_t sample_amount(const SampleChoice *choice, uint32_t row) {
    if (choice->is_by_time) return int_or(sample_dur(choice, row), 0);
    if (LIKELY(choice->scale == 1)) return choice->samples.weight[row];
    return choice->samples.weight[row] * (choice->scale / sample_weight_scale(choice->trace, row));
}

/* The kinds in scope, in order of first sight. The list must not be changed. */
IndexVec sample_kinds(const AnalysisContext *context);
