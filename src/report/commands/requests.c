#include "analysis/requests/request_stats.h"
#include "analysis/requests/span_costs.h"
#include "base/units.h"
#include "report/command.h"
#include "report/headline.h"
#include "report/report.h"

typedef struct {
    int64_t under_dur;
} Options;

static const Option option_list[] = {
    {AS_DURATION(under_dur), "under", "DURATION", "List the slowest of those that took less than this"}, {0}};

static bool has_spans(const Report *report) { return report->context.trace->span.table.count > 0; }

static void greatest_cost_add(const AnalysisContext *context, Str told_place, Text *text) {
    const Trace *trace = context->trace;
    const SpanCosts *all = span_costs(context);
    if (all->costs.count == 0) return;
    const SpanCost *cost = all->costs.at;
    const SpanRoute *route = &all->routes.at[cost->route];
    text_addf(text, " %s of ", label_share(ratio_of(cost->dur, route->dur)).text);
    if (trace->span_node.place[route->span] == told_place)
        text_add(text, "its critical path");
    else
        text_addf(text, "the critical path of %s", trace_text(trace, trace->span_node.name[route->span]));
    text_addf(text, " is %s.", span_cost_phrase(context->arena, trace, cost));
}

static const char *requests_sentence(const AnalysisContext *context, RouteVec routes) {
    const RequestTable *requests = &context->trace->request;
    bool are_calls = routes.count == 0;
    if (are_calls) routes = routes_of(context, DIRECTION_OUT);
    Text text = {.arena = context->arena};
    if (routes.count == 0 && context->trace->span.table.count > 0) {
        text_add(&text, "No span is a server's or a client's.");
        greatest_cost_add(context, STR_NULL, &text);
        return text_string(&text);
    }
    if (routes.count == 0) return NULL;
    int64_t count = 0, failures = 0, unended = 0;
    VEC_EACH(const Route, route, routes)
        count += route->count, failures += route->failures, unended += route->count - (int64_t)route->longest.count;
    const Route *most = routes.at;
    uint32_t span = requests->span_id[most->row];
    headline_add_count(&text, count, are_calls ? "outgoing call" : "request");
    text_add(&text, " on ");
    headline_add_count(&text, (int64_t)routes.count, "route");
    if (failures > 0) text_addf(&text, ", of which %s failed", label_count(failures).text);
    if (most->longest.count == 0)
        text_add(
            &text,
            "; none is seen to end. Record System.Threading.Tasks.TplEventSource:0x80 too, which gives them their ids.");
    else
        text_addf(&text, ". %s%s%s took most: a median of %s, and a p99 of %s.",
                  trace_text(context->trace, requests->name[most->row]), span == NONE ? "" : " in ",
                  span == NONE ? "" : span_service(context->trace, span), label_dur(most->p50_dur).text,
                  label_dur(most->p99_dur).text);
    if (most->longest.count > 0 && unended > count / 200 + 1)
        text_addf(&text, " %s had not ended when their recording did, and are not timed.", label_count(unended).text);
    if (span != NONE) greatest_cost_add(context, context->trace->span_node.place[span], &text);
    return text_string(&text);
}

static const char *requests_headline(const AnalysisContext *context, UNUSED const void *options) {
    return requests_sentence(context, routes_of(context, DIRECTION_IN));
}

static void requests_brief(Brief *brief) {
    const AnalysisContext *context = &brief->context;
    RouteVec routes = routes_of(context, DIRECTION_IN);
    if (!(brief->headline = requests_sentence(context, routes))) return;
    brief_set_time_series(brief, request_stats_intervals(context, brief->interval_ns), "request_dur");
    int64_t all_dur = 0;
    VEC_EACH(const Route, route, routes) all_dur += route->total_dur;
    EACH_LEADING(const Route, route, brief, routes) {
        const Trace *trace = context->trace;
        uint32_t span = trace->request.span_id[route->row];
        brief_add_leader(
            brief, ratio_of(route->total_dur, all_dur),
            trace_text(trace, span == NONE ? trace->request.name[route->row] : trace->span_node.place[span]));
    }
}

// clang-format off
#define SECTIONS(S) \
    S(routes, request_stats_routes(context, DIRECTION_IN), "By route", MAIN_TABLE, .text_rows = 15) \
    S(path, span_costs_table(context), "The critical path of the outermost requests, across services", .text_rows = 10, .applies = has_spans) \
    S(tails, request_stats_tails(context), "What sets the slow ones apart", .text_rows = 8) \
    S(slowest, request_stats_slowest(context, options->under_dur), "The slowest, for `weft why --request ID`", .text_rows = 5) \
    S(calls, request_stats_routes(context, DIRECTION_OUT), "Outgoing calls") \
    S(histogram, request_stats_histogram(context), "Histogram", NOT_IN_TEXT, .chart = "count") \
    S(intervals, request_stats_intervals(context, interval_ns), "Over time", NOT_IN_TEXT)
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_requests = {
    "requests",
    "A service's requests by route, and what makes the slow ones slow",
    .about =
        "A slow request takes at least twice its route's median. A rate is of the time for which requests were recorded.",
    .example = "weft requests svc.weft.zip --route '/checkout/*'",
    .options = {option_list, sizeof(Options)},
    .parts = PART(WHY),
    .headline = requests_headline,
    .missing =
        "The trace has no HTTP requests and no spans. To record those of ASP.NET Core: weft record, or dotnet-trace with the providers in docs/requests.md",
    .sections = sections,
    .brief_title = "Requests",
    .brief = requests_brief,
};
