#include "analysis/requests/request_stats.h"

#include "analysis/intervals.h"
#include "analysis/profile/sites.h"
#include "analysis/requests/operation_times.h"
#include "analysis/requests/parts.h"
#include "analysis/tally.h"
#include "base/sort.h"

static IndexVec requests_chosen(const AnalysisContext *context, Direction direction) {
    const RequestTable *requests = &context->trace->request;
    IndexVec rows = {0};
    for (uint32_t row = 0; row < requests->table.count; row++)
        if (requests->direction[row] == direction && request_is_in_scope(context, row))
            *VEC_ADD(context->arena, &rows) = row;
    return rows;
}

static void route_finish(const AnalysisContext *context, Route *route) {
    const RequestTable *requests = &context->trace->request;
    rows_sort_descending(context->arena, &route->longest, requests->dur);
    IntVec durs = {0};
    for (size_t i = route->longest.count; i-- > 0;)
        *VEC_ADD(context->arena, &durs) = requests->dur[route->longest.at[i]];
    VEC_EACH(const uint32_t, row, route->longest) {
        if (request_is_steady(context->trace, *row)) *VEC_ADD(context->arena, &route->steady) = *row;
    }
    if (route->steady.count == 0) route->steady = route->longest;
    route->p50_dur = percentile_of(durs, 50), route->p95_dur = percentile_of(durs, 95);
    route->p99_dur = percentile_of(durs, 99), route->max_dur = percentile_of(durs, 100);
}

RouteVec routes_of(const AnalysisContext *context, Direction direction) {
    const RequestTable *requests = &context->trace->request;
    IndexVec rows = requests_chosen(context, direction);
    RouteVec routes = {0}, sorted = {0};
    Map indexes = {context->arena};
    VEC_EACH(const uint32_t, row, rows) {
        uint32_t *index = map_at(&indexes, requests->upid[*row], requests->name[*row]);
        if (*index == NONE) *index = (uint32_t)routes.count, *VEC_ADD(context->arena, &routes) = (Route){*row};
        Route *route = &routes.at[*index];
        route->count++;
        route->failures += requests->failed[*row];
        route->total_dur += int_or(requests->dur[*row], 0);
        if (requests->dur[*row] != NULL_INT) *VEC_ADD(context->arena, &route->longest) = *row;
    }
    int64_t *totals = ARENA_ARRAY(context->arena, int64_t, routes.count);
    for (size_t i = 0; i < routes.count; i++) route_finish(context, &routes.at[i]), totals[i] = routes.at[i].total_dur;
    IndexVec order = order_descending(context->arena, totals, routes.count);
    VEC_EACH(const uint32_t, index, order) *VEC_ADD(context->arena, &sorted) = routes.at[*index];
    return sorted;
}

/* In each file, from the first request to the last. */
int64_t requests_recorded_dur(const AnalysisContext *context, uint32_t upid) {
    const Trace *trace = context->trace;
    const AsyncEventTable *events = &trace->async_event;
    int64_t dur = 0;
    Span seen = SPAN_UNSEEN;
    for (uint32_t row = 0; row <= events->table.count; row++) {
        bool is_last = row == events->table.count;
        if (!is_last && trace->thread.upid[events->utid[row]] != upid) continue;
        if (is_last || events->kind[row] == ASYNC_RECORDING_START)
            dur += span_dur(span_clip(seen, scope_span(trace))), seen = SPAN_UNSEEN;
        else if (events->kind[row] <= ASYNC_CALL_STOP)
            span_cover(&seen, events->ts[row]);
    }
    return dur;
}

size_t route_tail_count(const Trace *trace, const Route *route) {
    const int64_t *durs = trace->request.dur;
    size_t count = 0;
    while (count < route->steady.count / 2 &&
           durs[route->steady.at[count]] / 2 >= durs[route->steady.at[route->steady.count / 2]] &&
           durs[route->steady.at[count]] >= durs[route->steady.at[route->steady.count / 100]] / 4)
        count++;
    return count;
}

ResultTable *request_stats_routes(const AnalysisContext *context, Direction direction) {
    bool has_spans = context->trace->span.table.count > 0;
    const ResultColumn columns[] = {{"count", UNIT_COUNT},
                                    {"per_second", UNIT_RATE},
                                    {"failures", UNIT_COUNT},
                                    {"total_dur", UNIT_DUR},
                                    {"p50_dur", UNIT_DUR},
                                    {"p95_dur", UNIT_DUR},
                                    {"p99_dur", UNIT_DUR},
                                    {"max_dur", UNIT_DUR},
                                    {"upid", UNIT_NONE, SHOW_DETAIL},
                                    {"pid", UNIT_NONE, has_spans ? SHOW_DETAIL : SHOW_SEVERAL},
                                    {"process", UNIT_NONE, has_spans ? SHOW_ALWAYS : SHOW_DETAIL, .heading = "service"},
                                    {"method", UNIT_NONE, direction == DIRECTION_IN ? SHOW_ALWAYS : SHOW_DETAIL},
                                    {"host", UNIT_NONE, direction == DIRECTION_IN ? SHOW_DETAIL : SHOW_ALWAYS},
                                    {"route"},
                                    {"name", UNIT_NONE, SHOW_DETAIL}};
    const Trace *trace = context->trace;
    const RequestTable *requests = &trace->request;
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    RouteVec routes = routes_of(context, direction);
    int64_t *recorded_durs = ARENA_ARRAY(context->arena, int64_t, trace->process.table.count);
    VEC_EACH(const Route, route, routes) {
        uint32_t upid = requests->upid[route->row];
        if (recorded_durs[upid] == 0)
            recorded_durs[upid] = requests->span_id[route->row] != NONE ? run_dur_of(context, NONE)
                                                                        : requests_recorded_dur(context, upid);
        RESULT_ADD(result, value_int(route->count), value_per_second(route->count, recorded_durs[upid]),
                   value_int(route->failures), value_int(route->total_dur), value_int(route->p50_dur),
                   value_int(route->p95_dur), value_int(route->p99_dur), value_int(route->max_dur), value_id(upid),
                   value_int(trace->process.pid[upid]), process_name_of(trace, upid),
                   trace_str(trace, requests->method[route->row]), trace_str(trace, requests->host[route->row]),
                   trace_str(trace, requests->route[route->row]), trace_str(trace, requests->name[route->row]));
    }
    return result;
}

/* The least of 1, 1.5, 2, 3, 5 and 7 times a power of ten that is over `dur`. With `is_below`, the one before it. */
static int64_t bucket_edge(int64_t dur, bool is_below) {
    static const int64_t tenths[] = {10, 15, 20, 30, 50, 70};
    int64_t below = 0;
    for (int64_t power = 10; power <= INT64_MAX / 100; power *= 10)
        for (size_t i = 0; i < COUNT_OF(tenths); below = tenths[i++] * power)
            if (tenths[i] * power > dur) return is_below ? below : tenths[i] * power;
    return is_below ? below : INT64_MAX;
}

ResultTable *request_stats_histogram(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"from_dur", UNIT_DUR},
                                           {"to_dur", UNIT_DUR, .heading = "to under"},
                                           {"count", UNIT_COUNT},
                                           {"upid", UNIT_NONE, SHOW_DETAIL},
                                           {"name", .heading = "route"}};
    const RequestTable *requests = &context->trace->request;
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    RouteVec routes = routes_of(context, DIRECTION_IN);
    VEC_EACH(const Route, route, routes) {
        for (size_t left = route->longest.count; left > 0;) {
            size_t before = left--;
            int64_t least_dur = requests->dur[route->longest.at[left]], to_dur = bucket_edge(least_dur, false);
            while (left > 0 && requests->dur[route->longest.at[left - 1]] < to_dur) left--;
            RESULT_ADD(result, value_int(bucket_edge(least_dur, true)), value_int(to_dur), value_uint(before - left),
                       value_id(requests->upid[route->row]), trace_str(context->trace, requests->name[route->row]));
        }
    }
    return result;
}

ResultTable *request_stats_slowest(const AnalysisContext *context, int64_t under_dur) {
    const ResultColumn columns[] = {
        {"id"},
        {"ts", UNIT_TS, .heading = "at"},
        {"dur", UNIT_DUR, .heading = "time"},
        {"slice_id", UNIT_NONE, SHOW_DETAIL},
        {"failed", UNIT_BOOL, SHOW_MARK},
        {"warm_up", UNIT_BOOL, SHOW_MARK},
        {"disturbed", UNIT_BOOL, SHOW_MARK},
        {"process", UNIT_NONE, context->trace->span.table.count ? SHOW_ALWAYS : SHOW_DETAIL, .heading = "service"},
        {"name"}};
    const RequestTable *requests = &context->trace->request;
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    IndexVec rows = requests_chosen(context, DIRECTION_IN);
    rows_sort_descending(context->arena, &rows, requests->dur);
    VEC_EACH(const uint32_t, row, rows) {
        if (under_dur && requests->dur[*row] >= under_dur) continue;
        RESULT_ADD(result, value_id(*row), value_int(requests->ts[*row]), value_int(requests->dur[*row]),
                   value_id(requests->slice_id[*row]), value_int(requests->failed[*row]),
                   value_int(requests->warm_up[*row]), value_int(requests->disturbed[*row]),
                   process_name_of(context->trace, requests->upid[*row]),
                   trace_str(context->trace, requests->name[*row]));
    }
    return result;
}

ResultTable *request_stats_intervals(const AnalysisContext *context, int64_t interval_ns) {
    const RequestTable *requests = &context->trace->request;
    return intervals_result(context, interval_ns, 0, requests_chosen(context, DIRECTION_IN), requests->ts,
                            requests->dur, (ResultColumn){"request_dur", UNIT_DUR, .heading = "time"});
}

/* One thing that a route's requests spend time on, as means. */
typedef struct {
    int64_t key; /* less the extra time of the slow ones */
    const Route *route;
    const char *what;
    Str function;
    double durs[2]; /* in the slow ones, and in the usual ones */
} Difference;

ResultTable *request_stats_tails(const AnalysisContext *context) {
    enum { SLOW, USUAL };
    bool has_spans = context->trace->span.table.count > 0;
    const ResultColumn columns[] = {
        {"slow_count", UNIT_COUNT, .heading = "slow"},
        {"slow_dur", UNIT_DUR, .heading = "in those"},
        {"median_dur", UNIT_DUR, .heading = "in median"},
        {"extra_dur", UNIT_DUR, .is_change = true},
        {"name", .heading = "route"},
        {"what"},
        {"function", has_spans ? UNIT_NONE : UNIT_FUNCTION, .heading = has_spans ? "span" : NULL}};
    const Trace *trace = context->trace;
    RouteVec routes = routes_of(context, DIRECTION_IN);
    uint32_t *groups = part_groups_new(context), *counts = ARENA_ARRAY(context->arena, uint32_t, 2 * routes.count);
    for (uint32_t i = 0; i < routes.count; i++) {
        IndexVec rows = routes.at[i].steady;
        size_t slow = route_tail_count(trace, &routes.at[i]), reach = rows.count / 10;
        for (size_t k = 0; slow > 0 && k <= MIN(rows.count / 2 + reach, rows.count - 1); k++) {
            uint32_t group = k < slow ? 2 * i + SLOW : k + reach >= rows.count / 2 ? 2 * i + USUAL : NONE;
            if (group != NONE)
                counts[group]++, part_groups_set(trace, groups, trace->request.operation_id[rows.at[k]], group);
        }
    }
    Callees callees = callees_new(context->arena, trace);
    OperationTimeVec times = operation_times(context, &callees, groups);
    VEC(Difference) all = {0};
    Map indexes = {context->arena};
    Interner whats = {context->arena};
    VEC_EACH(const OperationTime, time, times) {
        uint32_t site = site_in_own_code(trace, time->stack);
        Difference key = {0, &routes.at[time->group / 2], operation_time_name(trace, time),
                          site == NONE ? time->place : site_label(trace, site)};
        uint32_t *index =
            map_at(&indexes, time->group / 2, pair_key(intern_add(&whats, bytes_of(key.what)), key.function));
        if (*index == NONE) *index = (uint32_t)all.count, *VEC_ADD(context->arena, &all) = key;
        all.at[*index].durs[time->group % 2] += (double)time->dur / counts[time->group];
    }
    VEC_EACH(Difference, one, all) one->key = llround(one->durs[USUAL] - one->durs[SLOW]);
    sort_records(context->arena, all.at, all.count, sizeof(Difference));
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    VEC_EACH(const Difference, one, all) {
        size_t slow = counts[2 * (one->route - routes.at) + SLOW];
        if (-one->key > trace->request.dur[one->route->steady.at[slow / 2]] / 10)
            RESULT_ADD(result, value_uint(slow), value_int(llround(one->durs[SLOW])),
                       value_int(llround(one->durs[USUAL])), value_int(-one->key),
                       trace_str(trace, trace->request.name[one->route->row]), value_text(one->what),
                       trace_str(trace, one->function));
    }
    return result;
}
