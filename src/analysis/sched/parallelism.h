/* How many cores the threads in scope kept busy. A core whose time is unknown counts as neither busy nor idle. */
#pragma once

#include "analysis/context.h"

/* Below this `known_share`, counts of busy cores are only lower bounds. */
#define MOSTLY_KNOWN 0.9

Analysis parallelism_summary; /* one row, if there are switches */
Analysis parallelism_levels;  /* time at each count of busy cores */
Analysis
    parallelism_phases; /* runs of intervals with a mean of under 0.5 (idle), under 1.5 (serial), or more (parallel) */
