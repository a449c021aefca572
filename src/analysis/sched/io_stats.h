/* Summaries of disk and file operations, and of page faults. A file operation may hold disk operations, so those two
 * are never added: what is not by kind is of the disk, or of files if the trace has only them. */
#pragma once

#include "analysis/context.h"
#include "analysis/tally.h"

/* Returns the operations to add up. In all of these, `kind` is a pattern, or NULL for all. */
IndexVec operations_chosen(const AnalysisContext *context, const char *kind);

typedef struct {
    const char *of; /* `disk` or `file` */
    int64_t count;
    int64_t bytes, busy_dur, max_dur; /* NULL_INT if the trace does not tell */
} IoTotals;

IoTotals io_totals(const AnalysisContext *context, const char *kind);

/* These sum time, and come greatest first. The first extra is the bytes. */
Tally operations_by_file(const AnalysisContext *context, const char *kind);
Tally faults_tally(const AnalysisContext *context, const char *kind); /* the key is a pair of a upid and a kind */

typedef ResultTable *IoAnalysis(const AnalysisContext *context, const char *kind);

IoAnalysis io_stats_summary; /* one row, if there are any operations */
IoAnalysis io_stats_kinds, io_stats_files, io_stats_processes, io_stats_slowest;
IoAnalysis io_stats_faults; /* by process and kind */
ResultTable *io_stats_intervals(const AnalysisContext *context, const char *kind, int64_t interval_ns);
