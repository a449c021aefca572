/* The rule about requests that end in an exception. */
#include "analysis/dotnet/exception_stats.h"
#include "analysis/profile/sites.h"
#include "diagnosis/blame_words.h"
#include "diagnosis/breakdown.h"
#include "diagnosis/rules.h"

/* For each failed request, the last exception that was thrown for it, or NONE. */
static const uint32_t *last_throws(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    const ExceptionTable *throws = &trace->exception;
    const OperationRunTable *runs = &trace->operation_run;
    size_t size = (trace->request.table.count + 1) * sizeof(uint32_t);
    uint32_t *lasts = memset(ARENA_ARRAY(context->arena, char, size), 0xff, size);
    Groups by_thread = groups_of(context->arena, throws->utid, NULL, throws->table.count, trace->thread.table.count);
    for (uint32_t run = 0; run < runs->table.count; run++) {
        uint32_t request = trace->operation.request_id[runs->operation_id[run]];
        if (request == NONE || !trace->request.failed[request]) continue;
        uint32_t first = by_thread.starts[runs->utid[run]], after = first;
        for (uint32_t high = by_thread.starts[runs->utid[run] + 1]; after < high;) {
            uint32_t middle = after + (high - after) / 2;
            if (throws->ts[by_thread.rows[middle]] <= runs->ts[run] + runs->dur[run])
                after = middle + 1;
            else
                high = middle;
        }
        uint32_t row = after == first ? NONE : by_thread.rows[after - 1];
        if (row != NONE && throws->ts[row] >= runs->ts[run] &&
            (lasts[request] == NONE || throws->ts[row] > throws->ts[lasts[request]]))
            lasts[request] = row;
    }
    return lasts;
}

/* Names the type and the thrower, if most of the route's failures have the same. */
static void thrower_blame(const AnalysisContext *context, const Route *route, const uint32_t *lasts,
                          const uint32_t *origins, Finding *finding) {
    const Trace *trace = context->trace;
    Tally sites = tally_new(context->arena);
    VEC_EACH(const uint32_t, request, route->longest) {
        if (lasts[*request] == NONE) continue;
        uint32_t row = origins[lasts[*request]],
                 site = site_in_own_code(trace, site_of_call(trace, trace->exception.stack_id[row]));
        tally_add(&sites, pair_key(site_function(trace, site), trace->exception.type[row]), 0, row);
    }
    tally_sort(&sites, TALLY_BY_COUNT);
    if (sites.count == 0 || sites.groups.at->count <= route->failures / 2) return;
    uint32_t row = sites.groups.at->max_row;
    finding->site = site_in_own_code(trace, finding->stack = site_of_call(trace, trace->exception.stack_id[row]));
    finding->culprit = text_or_null(trace_text(trace, site_function(trace, finding->site)));
    evidence_text(finding, "type", text_or_null(trace_text(trace, trace->exception.type[row])));
    evidence_text(finding, "who", site_phrase(context, finding->site));
}

static void find_failed_requests(const AnalysisContext *context, const Diagnosis *diagnosis, FindingVec *found) {
    enum { LEAST_FAILURES = 5, MOST_ROUTES = 3 };
    const double least_share = 0.01;
    const RequestTable *requests = &context->trace->request;
    const uint32_t *lasts = NULL, *origins = NULL;
    size_t count = 0;
    VEC_EACH(const Route, route, diagnosis->service.routes) {
        double share = ratio_of(route->failures, route->count);
        if (route->failures < LEAST_FAILURES || share < least_share || count++ >= MOST_ROUTES) continue;
        if (!lasts) lasts = last_throws(context), origins = throw_origins(context);
        int64_t dur = 0;
        VEC_EACH(const uint32_t, row, route->longest) dur += requests->failed[*row] ? requests->dur[*row] : 0;
        const char *name = trace_text(context->trace, requests->name[route->row]);
        Finding *finding = finding_new(context, found, &rule_failed_requests, diagnosis->service.upid, dur,
                                       context->trace->exception.table.count > 0 ? "exceptions" : "requests");
        finding->whole_dur = diagnosis->service.blames.path.dur;
        finding->drilldown.options[0] = (DrilldownOption){"route", name};
        evidence_text(finding, "route", name);
        evidence_count(finding, "failures", route->failures);
        evidence_count(finding, "requests", route->count);
        evidence_share(finding, "share", share);
        thrower_blame(context, route, lasts, origins, finding);
        Breakdown breakdown = {finding, text_format(context->arena, "Requests of %s", name), UNIT_COUNT, route->count};
        breakdown_add(&breakdown, "All", route->count, false);
        breakdown_add(&breakdown, "Those that failed", route->failures, true);
    }
}

const Rule rule_failed_requests = {
    .name = "failed_requests",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_EXCEPTION,
    .advice = "Mend what throws, or answer such requests with a status.",
    .needs = PART(OPERATION) | PART(EXCEPTIONS),
    .help = "Requests end in an exception that the application does not handle.",
    .threshold = "five requests of a route do, and 1% of them",
    .stake = "the time of those requests",
    .sentence = "{share} of the requests of {route} fail with an unhandled exception ({failures} of {requests})"
                "[, mostly {type}[ from {who}]].",
    .find = find_failed_requests,
};
