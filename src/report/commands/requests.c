#include "analysis/requests/request_stats.h"
#include "base/units.h"
#include "report/command.h"
#include "report/headline.h"

typedef struct {
    int64_t under_dur;
} Options;

static const Option option_list[] = {
    {AS_DURATION(under_dur), "under", "DURATION", "List the slowest of those that took less than this"}, {0}};

static const char *requests_sentence(const AnalysisContext *context, RouteVec routes) {
    const RequestTable *requests = &context->trace->request;
    bool are_calls = routes.count == 0;
    if (are_calls) routes = routes_of(context, DIRECTION_OUT);
    if (routes.count == 0) return NULL;
    int64_t count = 0, failures = 0, unended = 0;
    VEC_EACH(const Route, route, routes)
        count += route->count, failures += route->failures, unended += route->count - (int64_t)route->longest.count;
    const Route *most = routes.at;
    Text text = {.arena = context->arena};
    headline_add_count(&text, count, are_calls ? "outgoing call" : "request");
    text_add(&text, " on ");
    headline_add_count(&text, (int64_t)routes.count, "route");
    if (failures > 0) text_addf(&text, ", of which %s failed", label_count(failures).text);
    if (most->longest.count == 0)
        text_add(
            &text,
            "; none is seen to end. Record System.Threading.Tasks.TplEventSource:0x80 too, which gives them their ids.");
    else
        text_addf(&text, ". %s took most: a median of %s, and a p99 of %s.",
                  trace_text(context->trace, requests->name[most->row]), label_dur(most->p50_dur).text,
                  label_dur(most->p99_dur).text);
    if (most->longest.count > 0 && unended > count / 200 + 1)
        text_addf(&text, " %s had not ended when their recording did, and are not timed.", label_count(unended).text);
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
        brief_add_leader(brief, ratio_of(route->total_dur, all_dur),
                         trace_text(context->trace, context->trace->request.name[route->row]));
    }
}

// clang-format off
#define SECTIONS(S) \
    S(routes, request_stats_routes(context, DIRECTION_IN), "By route", MAIN_TABLE, .text_rows = 15) \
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
        "The trace has no HTTP requests. To record those of ASP.NET Core: weft record, or dotnet-trace with the providers in docs/requests.md",
    .sections = sections,
    .brief_title = "Requests",
    .brief = requests_brief,
};
