/* How many cores the threads in scope kept busy. A core whose time is unknown counts as neither busy nor idle. */
#pragma once

#include "analysis/intervals.h"

typedef struct {
    int64_t cores;    /* 0 if the trace has no switches */
    Span recorded;    /* in which all cores were recorded */
    int64_t busy_dur; /* added up over the cores, in the whole scope */

    /* The rest is of the recorded span. */
    int64_t recorded_busy_dur, known_dur;       /* added up over the cores */
    int64_t idle_dur, serial_dur, parallel_dur; /* with no core busy, one, and several */
    int64_t unknown_dur; /* in which no core is known to be busy, and most are not known at all */
    int64_t starved_dur; /* in which a core idled and a thread was ready */
    Span longest_starved;
    uint32_t alone_utid; /* the thread that was the only busy one for longest; or NONE */
    int64_t alone_dur;
} Parallelism;

Parallelism parallelism_find(const AnalysisContext *context);

static inline double parallelism_known_share(const Parallelism *all) {
    return ratio_of(all->known_dur, span_dur(all->recorded) * all->cores);
}

/* Below this known share, counts of busy cores are only lower bounds. */
#define MOSTLY_KNOWN 0.9

Analysis parallelism_summary; /* one row, if there are switches */
Analysis parallelism_levels;  /* time at each count of busy cores */

/* Runs of intervals with a mean of under 0.5 busy cores (idle), under 1.5 (serial), or more (parallel). */
IntervalAnalysis parallelism_phases;
