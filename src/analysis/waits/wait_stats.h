/* Summaries of the waits for files that were seen from outside a program. Threads add up. */
#pragma once

#include "analysis/context.h"
#include "analysis/tally.h"
#include "analysis/waits/callees.h"

/* Sums their time, greatest first. The key is a pair of the file and the system call. */
Tally file_waits_tally(const AnalysisContext *context);

Analysis wait_stats_files;

/* The rows of `wait_sample` in which Java tells of own code that waits for a socket. */
IndexVec socket_waits_chosen(const AnalysisContext *context, Callees *callees);
