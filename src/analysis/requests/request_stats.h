/* Requests by route, for `weft requests`, the findings and the gate. */
#pragma once

#include "analysis/context.h"

typedef struct {
    uint32_t row;     /* of one of them, which has the process, the direction and the name */
    IndexVec longest; /* those that ended, longest first */
    IndexVec steady;  /* those that are steady, or all if none is */
    int64_t count, failures, total_dur;
    int64_t p50_dur, p95_dur, p99_dur, max_dur; /* NULL_INT if none ended */
} Route;

typedef VEC(Route) RouteVec;

static inline bool request_is_in_scope(const AnalysisContext *context, uint32_t row) {
    const RequestTable *requests = &context->trace->request;
    return scope_has_process(&context->scope, requests->upid[row]) &&
           scope_meets(&context->scope, requests->ts[row], requests->dur[row]) &&
           (!context->scope.has_request || context->scope.has_request[row]);
}

/* Whether it tells how the service usually does. */
static inline bool request_is_steady(const Trace *trace, uint32_t row) {
    return !trace->request.warm_up[row] && !trace->request.disturbed[row];
}

/* Those with the most time first. */
RouteVec routes_of(const AnalysisContext *context, Direction direction);

/* The time in scope for which a process's requests were recorded, which may be in windows. */
int64_t requests_recorded_dur(const AnalysisContext *context, uint32_t upid);

/* The first `count` of `steady` are the route's tail. 0 if none takes twice the median. */
size_t route_tail_count(const Trace *trace, const Route *route);

ResultTable *request_stats_routes(const AnalysisContext *context, Direction direction);
ResultTable *request_stats_histogram(const AnalysisContext *context); /* has no row for an empty bucket */
ResultTable *request_stats_slowest(const AnalysisContext *context, int64_t under_dur); /* 0 for no bound */
ResultTable *request_stats_intervals(const AnalysisContext *context, int64_t interval_ns);

/* For each route with a tail, what takes more of those requests than of the ones around the median. Needs PART(WHY). */
ResultTable *request_stats_tails(const AnalysisContext *context);
