/* Which samples go together, and what one of them stands for. */
#pragma once

#include "analysis/inquiry.h"
#include "model/scope.h"

/* Samples that measure different things are never added. Unless the inquiry has a `kind` or an `event`, those of CPU
 * time are taken if any, then those of cycles, then those of another counter, and then those of elapsed time. Sets
 * `*kind` if only one is taken. */
IndexVec samples_chosen(const Inquiry *inquiry, const char **kind);

/* The same in two steps, with no list. The first gives NONE if all kinds are taken. */
Str samples_kind(const Inquiry *inquiry, const char **kind);

static inline bool sample_is_chosen(const SampleTable *samples, const Scope *scope, Str kind, uint32_t row) {
    return (samples->kind[row] == kind || kind == NONE) &&
           (!scope_is_narrowed(scope) || scope_has(scope, samples->utid[row], samples->ts[row]));
}

/* The kinds in scope, in order of first sight. */
IndexVec sample_kinds(const Inquiry *inquiry);

typedef enum { MEASURE_ELAPSED, MEASURE_CPU, MEASURE_COUNTER, MEASURE_UNKNOWN } Measure;

typedef struct {
    Measure measure;
    Unit unit;        /* of weights; UNIT_COUNT where they count samples */
    bool follows_cpu; /* it is CPU time, or as good */
} SampleMeaning;

/* Of a kind that samples_chosen() gave. */
SampleMeaning sample_meaning(const char *kind);

/* False for a profile that keeps no times. */
bool sample_is_timed(const Trace *trace, uint32_t row);

/* The time that one sample like this one stands for: the median gap between two of its recording, on a core if it has
 * one and else on a thread. The mean would count the pauses, in which the sampler does not run. 0 if there are no two.
 */
int64_t sample_period(const Inquiry *inquiry, uint32_t like);
