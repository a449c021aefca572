/* From a source's ticks to the trace's one timeline, in integers. */
#pragma once

#include "base/units.h"
#include "model/trace.h"

typedef struct {
    uint64_t hz;
    uint64_t ns_per_tick, remainder; /* of a second divided by that */
    uint64_t fraction;               /* the remainder over `hz`, in 64 bits after the point, rounded down */
    uint64_t most_ticks;             /* that stay within TS_LIMIT */
    int64_t offset_ns;
} Clock;

/* With no offset. `hz` > 0. */
Clock clock_of_rate(uint64_t hz);

/* Sets up the clock of a source, and its `clock`, `clock_offset`, `start_ts` and `wall_start_ts`. The first source
 * keeps its own times; a later one is shifted so that their wall clocks agree, or as the rest of its recording is. `hz`
 * > 0. `wall_ns` is the wall time at `start_ticks`, or NULL_INT. */
Clock clock_start(Trace *trace, uint32_t source, const char *kind, uint64_t hz, uint64_t start_ticks, int64_t wall_ns);

/* For the sources from this one on, which already share a timeline of their own: returns what to add to their times,
 * and adds it to their `clock_offset`. */
int64_t clock_adopt(Trace *trace, uint32_t first_source);

/* Rounds down. Ticks past `most_ticks` are clamped. */
static inline int64_t clock_ts(const Clock *clock, uint64_t ticks) {
    ticks = MIN(ticks, clock->most_ticks);
    uint64_t ns = ticks * clock->ns_per_tick;
    if (clock->remainder) { /* the product is right or 1 too small, and several times cheaper than a division */
        uint64_t more = (uint64_t)((unsigned __int128)ticks * clock->fraction >> 64);
        ns += more + (ticks * clock->remainder - more * clock->hz >= clock->hz);
    }
    return (int64_t)ns + clock->offset_ns;
}

/* Widens the source's `start_ts` and `end_ts` to hold a time. */
void clock_cover(Trace *trace, uint32_t source, int64_t ts);

/* For a source that counts in nanoseconds, and whose start is known only once it has been read. Returns what to add to
 * its times. `kind` is CLOCK_NONE for one that has none. */
#define CLOCK_NONE "none"
#define CLOCK_WALL "wall"
int64_t clock_start_unbounded(Trace *trace, uint32_t source, const char *kind);

static inline int64_t clock_shift(int64_t ns, int64_t offset_ns) {
    return MIN(MAX(MIN(MAX(ns, -TS_LIMIT), TS_LIMIT) + offset_ns, -TS_LIMIT), TS_LIMIT);
}

/* False if it has only profiles that keep no times. */
bool trace_is_timed(const Trace *trace);
