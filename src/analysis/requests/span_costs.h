/* Adds up the critical paths of the outermost spans, by their name and by where the time went. */
#pragma once

#include "analysis/requests/span_paths.h"

/* The outermost spans of one service and name. */
typedef struct {
    uint32_t span; /* one of them */
    int64_t count, dur, p50_dur, p99_dur;
    IndexVec spans;
} SpanRoute;

/* Time of a route that went to the spans of one place: to those alone, or, if they are calls that one request makes
 * many times in a row, also to all below them. */
typedef struct {
    uint32_t route;
    uint32_t span; /* the one that took longest */
    bool is_repeated;
    int64_t dur, longest_dur;
    int64_t count, entry_count; /* of the spans, and of the outermost spans that wait for any */
    /* The time and the number of the outermost spans in which it is long, and in which it is also a slow one's cause.
     */
    int64_t long_dur, long_count, tail_dur, tail_count;
    int64_t partial_dur; /* in traces that lack spans */
    uint32_t worst_entry;
    int64_t worst_dur;
    uint32_t inner_span; /* for repeated calls: one of the place below them with most time, which is `inner_dur` */
    int64_t inner_dur;
} SpanCost;

typedef struct {
    VEC(SpanRoute) routes;
    VEC(SpanCost) costs; /* greatest first. They add up to `dur` */
    int64_t dur;
} SpanCosts;

enum { REPEATED_LEAST_CALLS = 10, LONG_COST_MS = 100, LONG_REPEATS_MS = 20 };

/* Needs PART(OPERATION). */
const SpanCosts *span_costs(const AnalysisContext *context);

/* As span_phrase(). */
const char *span_cost_phrase(Arena *arena, const Trace *trace, const SpanCost *cost);

ResultTable *span_costs_table(const AnalysisContext *context);
