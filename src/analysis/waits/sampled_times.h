/* What each thread did, for a JVM whose switches were not recorded. The runtime tells of waits, and samples stand for
 * the time between them. What neither covers is left out. docs/java.md gives the rules. */
#pragma once

#include "analysis/intervals.h"
#include "analysis/waits/callees.h"
#include "analysis/waits/java_calls.h"

typedef struct {
    Span span;
    uint32_t utid, stack;
    uint32_t wait;   /* its row, or NONE if samples stand for it */
    uint8_t cause;   /* a Cause */
    uint8_t call;    /* a JavaCall */
    bool is_running; /* or else waiting */
    bool is_sample;  /* it is the time before one, and not what was left over of that */
    bool is_open;    /* of a read that may have lasted from here to the end of the recording */
} SampledTime;

typedef VEC(SampledTime) SampledTimeVec;

typedef struct {
    SampledTimeVec *of_threads; /* each in time order, and with no overlaps */
    Coverage *pauses;           /* by process: when collections stopped it */
    bool *has_process;          /* by process: whether it is such a JVM */
} SampledTimes;

/* NULL if the trace has no such process. It is for the whole trace, whatever the scope. Needs PART(WAIT),
 * PART(SAMPLES), PART(GC) and PART(ALLOCATIONS). */
const SampledTimes *sampled_times(const AnalysisContext *context);

/* A thread that allocates this much for each second that it runs spends much of that time on it. */
enum { CHURN_BYTES_A_SECOND = 250000000 };
