/* Where threads' time went, by their states. Stretches are cut at the edges of the scope. The idle thread is left out.
 */
#pragma once

#include "analysis/context.h"

/* A delay is the time from becoming ready to running. These two come most running first. */
Analysis thread_stats_threads, thread_stats_processes;
Analysis thread_stats_waits, thread_stats_wakers;
Analysis thread_stats_delays; /* longest first */

/* By process: from switches, or else from samples if the scope has all the time; NULL_INT if it has neither. */
const int64_t *thread_stats_cpu_durs(const AnalysisContext *context);
