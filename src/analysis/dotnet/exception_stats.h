/* Summaries of exceptions. `type` is a pattern, or NULL for all. */
#pragma once

#include "analysis/context.h"
#include "analysis/tally.h"

IndexVec throws_chosen(const AnalysisContext *context, const char *type);

/* An exception that crosses an await is thrown again there. Returns, for each row, the one that threw it first. */
const uint32_t *throw_origins(const AnalysisContext *context);
int64_t rethrow_count(const AnalysisContext *context, const char *type);

/* These sum dispatch time, and come most frequent first. */
Tally throws_by_process(const AnalysisContext *context, const char *type);
Tally throws_by_type(const AnalysisContext *context, const char *type);
/* The key is a pair of the function that threw first and the type. `max_row` is a throw with the site's most frequent
 * stack. */
Tally throws_by_site(const AnalysisContext *context, const char *type);

typedef ResultTable *ExceptionAnalysis(const AnalysisContext *context, const char *type);

ExceptionAnalysis exception_stats_summary; /* a row for each process */
ExceptionAnalysis exception_stats_types, exception_stats_sites, exception_stats_throws, exception_stats_handlers;

/* An `interval_ns` of 0 means a second. */
ResultTable *exception_stats_intervals(const AnalysisContext *context, const char *type, int64_t interval_ns);
