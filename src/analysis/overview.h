/* What a trace holds. */
#pragma once

#include "analysis/context.h"

/* The part of the trace that is in scope. */
typedef struct {
    Span span;
    const char *started; /* the wall time of its start, in UTC; NULL if the trace does not tell */
    int64_t processes, threads;
    int64_t events; /* of the whole trace; NULL_INT for counter logs */
} TraceTotals;

TraceTotals trace_totals(const AnalysisContext *context);

Analysis overview_trace; /* one row */
Analysis overview_sources, overview_health, overview_processes, overview_threads, overview_modules, overview_events;
Analysis overview_findings, overview_losses;
