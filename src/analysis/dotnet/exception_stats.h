/* Summaries of exceptions. The context's `type` narrows them all. */
#pragma once

#include "analysis/context.h"

IndexVec throws_chosen(const AnalysisContext *context);

Analysis exception_stats_summary; /* a row a process */
Analysis exception_stats_types, exception_stats_sites, exception_stats_throws, exception_stats_handlers;
Analysis exception_stats_intervals; /* of a second, unless asked otherwise */
