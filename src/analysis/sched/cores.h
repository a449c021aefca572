/* What each core did in each interval. See `core_interval` for the books that it keeps. */
#pragma once

#include "analysis/intervals.h"
#include "model/sched.h"

/* 50 ms, unless that would make too many for all cores together. */
int64_t cores_usual_interval(const AnalysisContext *context);

/* The cores of every recording that has switches, numbered through. */
typedef struct {
    uint32_t count;
    uint32_t *first; /* by source; NONE for one that has no cores */
    uint32_t *source;
    uint16_t *cpu;
} Lanes;

Lanes lanes_of(const AnalysisContext *context);

/* NONE if the thread's recording has no such core. */
static inline uint32_t lane_of(const Lanes *lanes, const Trace *trace, uint32_t utid, uint16_t cpu) {
    uint32_t source = utid == NONE ? NONE : trace->process.source_id[trace->thread.upid[utid]];
    uint32_t first = source == NONE ? NONE : lanes->first[source];
    return first != NONE && first + cpu < lanes->count && lanes->source[first + cpu] == source ? first + cpu : NONE;
}

/* The part of the scope's time in which all cores were being recorded. Shares of the cores are shares of this. */
Span cores_recorded_span(const AnalysisContext *context);

/* By lane: the time that the threads in scope ran within a span. */
const int64_t *cores_busy_durs(const AnalysisContext *context, Span span);

typedef struct {
    uint32_t utid, lane; /* in this order, so that together they sort by lane */
    int64_t running_dur, ready_dur, standby_dur, wait_dur;
    int64_t switches, migrations, page_faults, hard_faults;
} CoreCell;

typedef struct {
    Span span;
    const Lanes *lanes;
    const CoreCell *cells; /* by lane and utid; of every thread, whatever the scope */
    size_t count;
} CoreCells;

/* Goes through the intervals once, holding one at a time. Without `everything`, cells have only running time, switches
 * and migrations. */
void cores_sweep(const AnalysisContext *context, Intervals intervals, bool everything,
                 void (*visit)(void *self, CoreCells cells), void *self);

/* Whose a thread's time is, to one who asks about some threads. */
typedef enum { OWNER_PROCESS, OWNER_OTHER, OWNER_IDLE, OWNER_UNKNOWN, OWNER_COUNT } Owner;

static inline Owner owner_of(const AnalysisContext *context, uint32_t utid) {
    return utid == NONE                              ? OWNER_UNKNOWN
           : thread_is_idle(context->trace, utid)    ? OWNER_IDLE
           : scope_has_thread(&context->scope, utid) ? OWNER_PROCESS
                                                     : OWNER_OTHER;
}

/* The `core_interval` table in the context's arena. */
const Table *cores_tabulate(const AnalysisContext *context, int64_t interval_ns);
