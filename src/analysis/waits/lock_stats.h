/* Summaries of waits for locks. Threads add up, so the time can be more than the run. */
#pragma once

#include "analysis/intervals.h"
#include "analysis/tally.h"

/* The waits that a runtime told of, and with PART(WAIT) those that were seen from outside it. Rows of all the
 * functions here are its rows. */
const ContentionTable *lock_waits_table(const AnalysisContext *context);

IndexVec lock_waits_chosen(const AnalysisContext *context, const ContentionTable *waits);
IndexVec lock_waits_longest(const AnalysisContext *context);

/* These sum the time waited or held, and come greatest first. */
Tally lock_waits_by_process(const AnalysisContext *context);
Tally lock_waits_by_site(const AnalysisContext *context); /* the key is the program's own function */
Tally lock_holds_tally(const AnalysisContext *context);   /* by lock and thread */

Analysis lock_stats_summary; /* a row for each process */
Analysis lock_stats_locks, lock_stats_sites, lock_stats_stacks, lock_stats_owners, lock_stats_longest;
Analysis lock_stats_holds; /* where acquisitions and releases are recorded */
IntervalAnalysis lock_stats_intervals;
