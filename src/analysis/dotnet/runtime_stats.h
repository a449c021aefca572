/* Each thread's time, from its first sign to its last, split into three that add up to it exactly:
 *
 *   gc     it had stopped the program for a collection, or was the thread that ran one
 *   jit    it was compiling, and not collecting
 *   other  the rest; `paused` is the part of this in which another thread had the program stopped
 *
 * Where a process has no collections or no compilations at all, they may not have been recorded, and are NULL. */
#pragma once

#include "analysis/context.h"

Analysis runtime_stats_threads, runtime_stats_intervals;

/* How many collections and compilations each thread ran, and the longest of each. */
Analysis runtime_stats_longest;
