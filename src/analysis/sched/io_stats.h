/* Summaries of disk and file operations, and of page faults. A file operation may hold disk operations, so those two
 * are never added: what is not by kind is of the disk, or of files if the trace has only them. */
#pragma once

#include "analysis/context.h"

/* The operations to add up; those of the context's `kind` if it has one. */
IndexVec operations_chosen(const AnalysisContext *context);

Analysis io_stats_summary; /* one row, if there are any operations */
Analysis io_stats_kinds, io_stats_files, io_stats_processes, io_stats_slowest, io_stats_intervals;
Analysis io_stats_faults; /* by process and kind */
