/* Where threads' time went, by their states. Stretches are cut at the edges of the scope. The idle thread is left out.
 */
#pragma once

#include "analysis/context.h"

/* The time of a thread, or of all threads of a process. Where switches name no core, the ready and standby times and
 * both counts are NULL_INT. */
typedef struct {
    uint32_t id; /* a utid or a upid */
    int64_t running_dur, ready_dur, standby_dur, wait_dur;
    int64_t states, switches, migrations;
    IntVec delays; /* each from becoming ready to running; shortest first */
} SchedTotals;

typedef struct {
    VEC(SchedTotals) rows; /* most running first */
    int64_t running_dur;   /* of them all */
} SchedTotalsList;

SchedTotalsList sched_by_thread(const AnalysisContext *context);
SchedTotalsList sched_by_process(const AnalysisContext *context);

/* Returns the rows of `thread_state` that are delays, longest first. */
IndexVec delays_longest(const AnalysisContext *context);

Analysis thread_stats_threads, thread_stats_processes;
Analysis thread_stats_waits, thread_stats_wakers;
Analysis thread_stats_delays; /* longest first */

/* By process: from switches, or else from samples if the scope has all the time; NULL_INT if it has neither. */
const int64_t *thread_stats_cpu_durs(const AnalysisContext *context);
