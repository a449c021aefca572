#include "model/clock.h"

#include <stdlib.h>

/* Wall times are recorded to the millisecond at best. Two clocks of one kind that agree this well are one machine's
 * clock, and are more exact as they stand. */
enum { SAME_CLOCK_NS = 5 * NS_PER_MS };

static uint64_t ticks_within(uint64_t hz, int64_t ns) {
    unsigned __int128 ticks = (unsigned __int128)ns * hz / NS_PER_SECOND;
    return ticks > UINT64_MAX ? UINT64_MAX : (uint64_t)ticks;
}

/* Two recorders that run together on one machine share its monotonic clock, whatever its wall clock does meanwhile. */
static bool shares_monotonic_clock(const Trace *trace, uint32_t source, int64_t start_ns) {
    const int64_t most_apart_ns = 60LL * NS_PER_SECOND;
    const SourceTable *sources = &trace->source;
    return sources->clock[source] == sources->clock[0] &&
           strcmp(trace_text(trace, sources->clock[0]), "monotonic") == 0 &&
           sources->format[source] != sources->format[0] && start_ns > sources->start_ts[0] - most_apart_ns &&
           start_ns < sources->end_ts[0] + most_apart_ns;
}

/* Sets the source's `alignment`. */
static int64_t offset_to_first(Trace *trace, uint32_t source, int64_t start_ns) {
    SourceTable *sources = &trace->source;
    bool is_same_kind = sources->clock[source] == sources->clock[0];
    const char *kind = trace_text(trace, sources->clock[0]);
    bool is_machines = strcmp(kind, "monotonic") == 0 || strcmp(kind, "kernel") == 0 || strcmp(kind, "since boot") == 0;
    sources->alignment[source] = is_same_kind && is_machines ? ALIGNED_BY_CLOCK : ALIGNED_BY_NOTHING;
    if (shares_monotonic_clock(trace, source, start_ns) || sources->wall_start_ts[0] == NULL_INT ||
        sources->wall_start_ts[source] == NULL_INT)
        return 0;
    __int128 start_ts = (__int128)sources->start_ts[0] + sources->wall_start_ts[source] - sources->wall_start_ts[0];
    __int128 offset = start_ts - start_ns;
    if (offset > TS_LIMIT || offset < -TS_LIMIT || start_ts > TS_LIMIT) return 0;
    bool agrees = is_same_kind && llabs((int64_t)offset) < SAME_CLOCK_NS;
    sources->alignment[source] = agrees ? ALIGNED_BY_CLOCK : ALIGNED_BY_WALL;
    return agrees ? 0 : (int64_t)offset;
}

/* The recorders of one recording share a clock, but for one that only has the wall clock. */
static int64_t offset_in_recording(const Trace *trace, uint32_t source, uint32_t recording) {
    const SourceTable *sources = &trace->source;
    bool is_apart = sources->clock[source] != sources->clock[recording] && sources->wall_start_ts[recording] >= 0 &&
                    strcmp(trace_text(trace, sources->clock[source]), CLOCK_WALL) == 0;
    return is_apart ? clock_shift(sources->start_ts[recording], -MIN(sources->wall_start_ts[recording], TS_LIMIT))
                    : sources->clock_offset[recording];
}

Clock clock_of_rate(uint64_t hz) {
    return (Clock){hz, NS_PER_SECOND / hz, NS_PER_SECOND % hz,
                   (uint64_t)(((unsigned __int128)(NS_PER_SECOND % hz) << 64) / hz), ticks_within(hz, TS_LIMIT)};
}

Clock clock_start(Trace *trace, uint32_t source, const char *kind, uint64_t hz, uint64_t start_ticks, int64_t wall_ns) {
    SourceTable *sources = &trace->source;
    Clock clock = clock_of_rate(hz);
    if (sources->clock_offset[source] == NULL_INT) {
        int64_t start_ns = clock_ts(&clock, start_ticks);
        sources->clock[source] = trace_intern(trace, kind);
        sources->wall_start_ts[source] = wall_ns;
        uint32_t recording = recording_of(trace, source);
        int64_t offset = recording < source ? offset_in_recording(trace, source, recording)
                         : source > 0       ? offset_to_first(trace, source, start_ns) + trace->later_offset_ns
                                            : 0;
        sources->clock_offset[source] = MAX(MIN(offset, TS_LIMIT - start_ns), -TS_LIMIT);
        sources->start_ts[source] = sources->end_ts[source] = start_ns + sources->clock_offset[source];
    }
    clock.offset_ns = sources->clock_offset[source];
    clock.most_ticks = ticks_within(hz, TS_LIMIT - MAX(clock.offset_ns, 0));
    return clock;
}

int64_t clock_adopt(Trace *trace, uint32_t first_source) {
    SourceTable *sources = &trace->source;
    if (first_source == 0) return 0;
    int64_t offset_ns =
        clock_shift(offset_to_first(trace, first_source, sources->start_ts[first_source]), trace->later_offset_ns);
    for (uint32_t source = first_source; source < sources->table.count; source++)
        sources->clock_offset[source] = clock_shift(sources->clock_offset[source], offset_ns);
    return offset_ns;
}

void clock_cover(Trace *trace, uint32_t source, int64_t ts) {
    SourceTable *sources = &trace->source;
    if (ts < sources->start_ts[source]) {
        if (sources->wall_start_ts[source] != NULL_INT)
            sources->wall_start_ts[source] -= sources->start_ts[source] - ts;
        sources->start_ts[source] = ts;
    }
    sources->end_ts[source] = MAX(sources->end_ts[source], ts);
}

int64_t clock_start_unbounded(Trace *trace, uint32_t source, const char *kind) {
    return clock_start(trace, source, kind, NS_PER_SECOND, 0, NULL_INT).offset_ns;
}

bool trace_is_timed(const Trace *trace) {
    for (uint32_t source = 0; source < trace->source.table.count; source++)
        if (strcmp(trace_text(trace, trace->source.clock[source]), CLOCK_NONE) != 0) return true;
    return false;
}
