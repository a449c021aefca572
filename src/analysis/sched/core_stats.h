/* Summaries of the cores. Busy time is that of the threads in scope; that of the rest is `other`. */
#pragma once

#include "analysis/intervals.h"

Analysis core_stats_cores;             /* a row a core; its time in interrupts needs PART(SLICES) */
IntervalAnalysis core_stats_split;     /* a row a core and interval */
IntervalAnalysis core_stats_intervals; /* a row an interval */
IntervalAnalysis core_stats_threads;   /* a row a thread, core and interval; other threads are summed */
