/* Summaries of garbage collection. A collection stops every thread, so a choice of threads narrows only the process. */
#pragma once

#include "analysis/context.h"

Analysis gc_stats_summary; /* a row a process; also needs PART_ALLOCATIONS */
Analysis gc_stats_generations, gc_stats_reasons, gc_stats_collections, gc_stats_longest, gc_stats_intervals;
Analysis gc_stats_sizes, gc_stats_ranges; /* the collections, with only the sizes of their generations */
