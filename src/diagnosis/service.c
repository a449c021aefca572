#include "diagnosis/service.h"

#include "analysis/requests/parts.h"
#include "base/intern.h"

/* A trace with fewer is of a program that happens to answer a request, and not of a service under load. */
enum { LEAST_REQUESTS = 3 };

const Route *service_route(const Trace *trace, const Service *service, Str name) {
    VEC_EACH(const Route, route, service->routes) {
        if (trace->request.name[route->row] == name) return route;
    }
    return NULL;
}

int64_t route_steady_dur(const Trace *trace, const Route *route) {
    int64_t dur = 0;
    VEC_EACH(const uint32_t, row, route->steady) dur += trace->request.dur[*row];
    return dur;
}

static PathPlace place_of(const Trace *trace, RouteVec routes, const OperationTime *time, uint32_t utid) {
    PathPlace place = {activity_of_time(time->kind),
                       time->cause,
                       utid,
                       time->stack,
                       NONE,
                       NONE,
                       NONE,
                       .route = routes.count ? trace->request.name[routes.at[time->group].row] : STR_NULL};
    uint32_t call = task_wait_call(trace, time->task_wait);
    if (call != NONE) place.object = trace->request.name[call];
    if (time->wait == NONE) return place;
    place.utid = trace->wait.utid[time->wait];
    place.call = trace->wait.call[time->wait];
    place.object = trace->wait.object[time->wait];
    if (time->cause == CAUSE_LOCK) place.other_utid = trace->wait.blocker_utid[time->wait];
    return place;
}

/* A thread may leave its core several times in one wait for a lock or a task. Either row may be NONE. */
static bool wait_goes_on(const WaitTable *waits, uint32_t before, uint32_t row) {
    return before != NONE && row != NONE &&
           (before == row ||
            (waits->contention_id[row] != NONE && waits->contention_id[row] == waits->contention_id[before]) ||
            (waits->task_wait_id[row] != NONE && waits->task_wait_id[row] == waits->task_wait_id[before]));
}

CriticalPath path_of_operations(const AnalysisContext *context, uint32_t upid, RouteVec routes,
                                OperationTimeVec times) {
    const Trace *trace = context->trace;
    Arena *arena = context->arena;
    uint32_t utid = 0; /* any of the process's */
    while (trace->thread.upid[utid] != upid) utid++;
    CriticalPath path = {0};
    Interner places = {arena};
    LockHolders holders = {trace, arena};
    uint32_t last_wait = NONE;
    VEC_EACH(const OperationTime, time, times) {
        PathPlace place = place_of(trace, routes, time, utid);
        uint32_t index = intern_add(&places, (Bytes){(const uint8_t *)&place, sizeof place});
        PathCost *cost = VEC_AT(arena, &path.costs, index);
        cost->place = place;
        cost->dur += time->dur;
        cost->count += time->kind == TIME_RUNNING ? time->samples : !wait_goes_on(&trace->wait, last_wait, time->wait);
        last_wait = time->wait;
        if (span_dur(time->span) > span_dur(cost->longest)) cost->longest = time->span;
        path_holds_add(&path, &holders, cost, time->wait, time->span);
        path.dur += time->dur;
        path.unknown_dur += time->kind == TIME_UNKNOWN ? time->dur : 0;
    }
    return path;
}

Service service_find(const AnalysisContext *context, Callees *callees) {
    const Trace *trace = context->trace;
    const RequestTable *requests = &trace->request;
    Service self = {NONE};
    if (trace->async_event.table.count == 0) return self; /* spans have rules of their own */
    RouteVec all = routes_of(context, DIRECTION_IN);
    uint32_t *groups = part_groups_new(context), upid = NONE;
    size_t count = 0;
    VEC_EACH(const Route, route, all) {
        if (upid == NONE && requests->span_id[route->row] == NONE) upid = requests->upid[route->row];
        if (requests->upid[route->row] != upid || route->steady.count == 0 ||
            !request_is_steady(trace, route->steady.at[0]))
            continue;
        VEC_EACH(const uint32_t, row, route->steady)
            part_groups_set(trace, groups, requests->operation_id[*row], (uint32_t)self.routes.count);
        *VEC_ADD(context->arena, &self.routes) = *route;
        count += route->steady.count;
    }
    if (count < LEAST_REQUESTS) return (Service){NONE};
    self.upid = upid;
    self.recorded_dur = requests_recorded_dur(context, self.upid);
    self.times = operation_times(context, callees, groups);
    self.blames = blames_find(context, callees, path_of_operations(context, self.upid, self.routes, self.times));
    return self;
}
