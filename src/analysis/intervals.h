/* Time cut into equal intervals, and sets of time. */
#pragma once

#include "analysis/context.h"
#include "base/sort.h"

/* The least of 1, 2, 5, 10, 20 and so on that passes `whole` in that many steps, which is 2 or more. */
int64_t round_step(int64_t whole, int most_steps);

/* An analysis over time that takes no other parameter. An `interval_ns` of 0 leaves the length to the analysis. */
typedef ResultTable *IntervalAnalysis(const AnalysisContext *context, int64_t interval_ns);

/* Intervals start at the start of the scope. The last is short, and also holds the scope's last instant. */
typedef struct {
    Span whole;
    int64_t dur;
    size_t count;
} Intervals;

/* Returns intervals of `interval_ns`; if that is 0, of `usual_ns`, unless that is 0 or too fine; else of a round length
 * that gives about twenty. Raises STATUS_USAGE if those asked for would be more than LIMIT_INTERVALS. */
Intervals intervals_new(const AnalysisContext *context, int64_t interval_ns, int64_t usual_ns);

static inline size_t intervals_index(const Intervals *intervals, int64_t ts) {
    return MIN((size_t)(MAX(ts - intervals->whole.start_ts, 0) / intervals->dur), intervals->count - 1);
}

/* Adds one to the count of the interval in which something starts, if it starts in any. */
static inline void intervals_count(const Intervals *intervals, int64_t *counts, int64_t ts) {
    counts[intervals_index(intervals, ts)] += ts >= intervals->whole.start_ts;
}

static inline Span intervals_span(const Intervals *intervals, size_t index) {
    int64_t start_ts = intervals->whole.start_ts + (int64_t)index * intervals->dur;
    return (Span){start_ts, start_ts + MIN(intervals->dur, intervals->whole.end_ts - start_ts)};
}

/* Returns the span in which the rows of an interval start. For the last, that has the trace's last instant too. */
static inline Span intervals_reach(const AnalysisContext *context, const Intervals *intervals, size_t index) {
    Span span = intervals_span(intervals, index);
    span.end_ts += span.end_ts == intervals->whole.end_ts && span.end_ts <= context->scope.end_ts;
    return span;
}

#define INTERVAL_CELLS_DECL \
    {"ts", UNIT_TS}, { "dur", UNIT_DUR, SHOW_DETAIL }
#define INTERVAL_CELLS(span) value_int((span).start_ts), value_int(span_dur(span))

/* Follows which rows of a table in time order meet each of a series of spans. Ready once the first three are set. */
typedef struct {
    const int64_t *ts, *dur; /* `dur` may be NULL */
    uint32_t count, next;
    IndexVec rows;
} SpanCursor;

void spanning_advance(Arena *arena, SpanCursor *spanning, Span span);

/* For each interval, how many of the rows start in it, how many that is a second, and the sum of their amounts. An
 * amount that is a duration is shared among the intervals that it runs through. */
ResultTable *intervals_result(const AnalysisContext *context, int64_t interval_ns, int64_t usual_ns, IndexVec rows,
                              const int64_t *ts, const int64_t *amounts, ResultColumn amount);

/* A union of spans. A zeroed one is empty. */
typedef struct {
    IntVec starts, ends;
    IntVec before; /* how much is covered before each start */
} Coverage;

/* Spans must come in order of their starts. */
void coverage_add(Arena *arena, Coverage *coverage, Span span);
/* Returns the time that spans cover, which may be in any order. */
Coverage coverage_of(Arena *arena, const Span *spans, size_t count);

int64_t coverage_within(const Coverage *coverage, Span span);

/* Whether it holds a moment. `*hint` starts at 0, and makes that quick for moments in time order. */
static inline bool coverage_has(const Coverage *coverage, int64_t ts, size_t *hint) {
    size_t after = *hint = sort_lower_bound_near(coverage->starts.at, coverage->starts.count, ts + 1, *hint);
    return after > 0 && ts < coverage->ends.at[after - 1];
}
