/* Which samples go together, and what one of them stands for. */
#pragma once

#include "analysis/inquiry.h"

/* Samples that measure different things are never added: unless the inquiry has a `kind`, those of CPU time are taken
 * if any, then those of one counter, and then those of elapsed time. Sets `*kind` if only one is taken. */
IndexVec samples_chosen(const Inquiry *inquiry, const char **kind);

typedef enum { MEASURE_ELAPSED, MEASURE_CPU, MEASURE_COUNTER } Measure;

/* Of a kind that samples_chosen() gave. */
Measure samples_measure(const char *kind);

/* The time that one sample like this one stands for: the median gap between two of its recording, on a core if it has
 * one and else on a thread. The mean would count the pauses, in which the sampler does not run. 0 if there are no two.
 */
int64_t sample_period(const Inquiry *inquiry, uint32_t like);
