/* What the user waits for: the recorded command, or else the busiest process that is not a recorder. With it come the
 * lists by which its critical path is followed. */
#pragma once

#include "analysis/intervals.h"
#include "analysis/waits/callees.h"
#include "analysis/waits/sampled_times.h"
#include "base/sort.h"

/* The moment at which a worker has finished what it had to do. */
typedef struct {
    int64_t ts;
    uint32_t utid;
    int64_t rest_dur; /* until it goes on; INT64_MAX if it never does */
} Finish;

typedef struct {
    uint32_t upid, utid; /* the thread that is followed; both are NONE if there is no critical path */
    Span span;
    Span exit_span;     /* the end of `span` in which that thread is gone; or empty */
    uint32_t exit_utid; /* that is followed then, as the last of its process */
    /* It runs to an end of its own, so all its time counts. Else it may be a service that waits for work. */
    bool is_whole;
    bool *is_member;        /* by process: it, and all that it started */
    size_t member_count;    /* of those that ran */
    uint32_t *brief_counts; /* by process: how many like it were started, if they were many and short; else 0 */
    bool *is_worker;        /* by thread: of a member, and no helper of a runtime */
    Coverage parallel;      /* when two workers run at once */
    Coverage idle_cores;    /* when some core is known to idle */
    int64_t cores;
    const SampledTimes *sampled; /* for a JVM with no switches, which has none of what follows; else NULL */

    Groups states, cores_slices,
        slices;           /* rows of `thread_state` by thread, of `sched` by core, and of `slice` by thread */
    uint32_t *waits;      /* by state: its row of `wait`, or NONE */
    int64_t *busy_since;  /* by state: when its thread last slept, or waited for another */
    VEC(Finish) finishes; /* in time order */
} Workload;

/* Needs PART(WAIT), PART(SAMPLES) and PART(SLICES). */
Workload workload_find(const AnalysisContext *context, Callees *callees);

/* Whether a process is a tracer's, and is not what was asked about. */
bool process_is_recorder(const AnalysisContext *context, uint32_t upid);

/* Whether a thread waits for whatever may come, as a server or an event loop does. */
bool wait_is_for_events(const Trace *trace, uint32_t wait);
