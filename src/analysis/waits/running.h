/* In what code threads ran. Switches give the time, and samples share it out. */
#pragma once

#include "analysis/intervals.h"
#include "analysis/waits/callees.h"

typedef struct {
    Span span;
    uint32_t utid;
    uint32_t group; /* a small number; the time of each is shared out by its own samples */
} RunningSpan;

typedef VEC(RunningSpan) RunningSpanVec;

typedef struct {
    uint32_t group, stack; /* the latter is NONE for a group that has no samples */
    Cause cause;
    int64_t dur;
    int64_t covered_dur; /* the part of that within the coverage */
    int64_t samples;
} RunningPart;

typedef VEC(RunningPart) RunningPartVec;

/* The parts of a group add up to its spans. A thread's spans must not overlap; they are reordered. `coverage` may be
 * NULL. Where the kernel was not sampled, its time goes to the samples of page faults and of system calls. Needs
 * PART(SAMPLES) and PART(IO). */
RunningPartVec running_split(const AnalysisContext *context, Callees *callees, RunningSpanVec spans,
                             const Coverage *coverage);
