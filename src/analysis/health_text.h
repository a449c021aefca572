/* Words for the losses and repairs of a trace. */
#pragma once

#include "model/health.h"

/* Whether a kind has happened, and is worth telling beside figures from these parts. */
bool health_affects(const Trace *trace, const Scope *scope, HealthKind kind, Parts parts);

/* One clause, such as "events were lost while recording (1,200)". */
const char *health_clause(Arena *arena, HealthKind kind, int64_t count);

/* Writes the `health` table anew from the notes. */
void health_tabulate(Trace *trace);
