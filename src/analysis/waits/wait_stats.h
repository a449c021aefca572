/* Summaries of the waits for files that were seen from outside a program. Threads add up. */
#pragma once

#include "analysis/context.h"
#include "analysis/tally.h"

/* Sums their time, greatest first. The key is a pair of the file and the system call. */
Tally file_waits_tally(const AnalysisContext *context);

Analysis wait_stats_files;
