/* What a trace holds. */
#pragma once

#include "analysis/context.h"

Analysis overview_trace; /* one row */
Analysis overview_sources, overview_health, overview_processes, overview_threads, overview_modules, overview_events;
Analysis overview_findings, overview_losses;

/* Which event types the context's `provider` and `name` choose, by type. */
const bool *overview_chosen_types(const AnalysisContext *context);
