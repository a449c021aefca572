/* What a service's users wait for: its requests, without the warm-up. */
#pragma once

#include "analysis/requests/operation_times.h"
#include "analysis/requests/request_stats.h"
#include "diagnosis/blame.h"

typedef struct {
    uint32_t upid; /* of the process whose requests take most time; NONE if it served next to none */
    RouteVec routes;
    OperationTimeVec times; /* a group is the index of a route */
    Blames blames;          /* of those */
    int64_t recorded_dur;
} Service;

/* Needs PART(WHY). */
Service service_find(const AnalysisContext *context, Callees *callees);

/* The groups of `times` are indexes of `routes`, unless that is empty. */
CriticalPath path_of_operations(const AnalysisContext *context, uint32_t upid, RouteVec routes, OperationTimeVec times);

/* NULL if no route has that name. */
const Route *service_route(const Trace *trace, const Service *service, Str name);

/* The time of a route's requests that the blames are of. */
int64_t route_steady_dur(const Trace *trace, const Route *route);
