/* All the time of the threads in scope, running and waiting together, by stack. */
#pragma once

#include "analysis/context.h"

typedef struct {
    uint32_t stack; /* may be NONE */
    int64_t dur;
} StackTime;

typedef VEC(StackTime) StackTimeVec;

/* Time that a thread is ready counts with what it ran. Without switches it is the time of the samples, of which only
 * those of elapsed time see a thread wait. Needs PART(WHY). */
StackTimeVec wall_times(const AnalysisContext *context);
