/* Rules about the critical paths of a distributed trace. */
#include <ctype.h>
#include <inttypes.h>

#include "analysis/requests/span_failures.h"
#include "analysis/tally.h"
#include "decode/payload/args.h"
#include "diagnosis/breakdown.h"
#include "diagnosis/rules.h"

enum { MOST_WARNINGS = 5 };

typedef struct {
    const AnalysisContext *context;
    const SpanCosts *all;
    FindingVec *found;
    Payload payload;
} SpanReview;

/* The first of two attributes that the span has, as text; or NULL. */
static const char *attribute_of(SpanReview *review, uint32_t span, const char *key, const char *older_key) {
    const Trace *trace = review->context->trace;
    uint32_t args = trace->slice.arg_set_id[trace->span.slice_id[span]];
    Value value = args_value(&review->payload, trace, args, key);
    if (value.kind == VALUE_NULL) value = args_value(&review->payload, trace, args, older_key);
    return value.kind == VALUE_TEXT  ? text_or_null(arena_copy(review->context->arena, bytes_of(value.text)))
           : value.kind == VALUE_INT ? text_format(review->context->arena, "%" PRId64, value.integer)
                                     : NULL;
}

static void code_take(SpanReview *review, uint32_t span, Finding *finding) {
    const char *line = attribute_of(review, span, "code.line.number", "code.lineno");
    size_t number = 0;
    finding->file = attribute_of(review, span, "code.file.path", "code.filepath");
    if (finding->file && line && parse_count(line, INT32_MAX, &number)) finding->line = (uint32_t)number;
}

static const char *quoted_end(const char *at) {
    for (at++; *at && *at != '\''; at++) at += *at == '\\' && at[1];
    return at + (*at != '\0');
}

/* The start of a query in SQL, on one line. Its literals become `?`, since they may be private. */
static const char *statement_of(SpanReview *review, uint32_t span) {
    enum { MOST_BYTES = 120 };
    const char *at = attribute_of(review, span, "db.query.text", "db.statement");
    if (!at || !pattern_matches("*select * from *,insert into *,update * set *,delete from *", at)) return NULL;
    Text text = {.arena = review->context->arena};
    for (char last = ' '; *at && (text.size < MOST_BYTES || (*at & 0xc0) == 0x80); last = text.at[text.size - 1]) {
        bool is_number = isdigit((uint8_t)*at) && !isalnum((uint8_t)last) && last != '_' && last != '$';
        if (*at == '\'' || is_number) {
            at = is_number ? at + strspn(at, "0123456789.") : quoted_end(at);
            text_add_char(&text, '?');
        } else if (isspace((uint8_t)*at)) {
            at += strspn(at, " \t\r\n\v\f");
            text_add_char(&text, ' ');
        } else {
            text_add_char(&text, *at++);
        }
    }
    if (*at) text_add(&text, "...");
    return text_string(&text);
}

static Finding *span_finding_new(SpanReview *review, const Rule *rule, uint32_t span, uint32_t entry,
                                 int64_t stake_dur) {
    const AnalysisContext *context = review->context;
    const Trace *trace = context->trace;
    const SpanNodeTable *nodes = &trace->span_node;
    Finding *finding = finding_new(context, review->found, rule, trace->span.upid[span], stake_dur, "why");
    finding->culprit = trace_text(trace, nodes->name[span]);
    finding->whole_dur = review->all->dur;
    finding->is_on_path = true;
    finding->focus = span_clip(span_time(trace, span), span_time(trace, entry));
    finding->drilldown.program = span_service(trace, entry);
    if (trace->span.kind[entry] == SPAN_SERVER) {
        finding->drilldown.options[0] = (DrilldownOption){"route", trace_text(trace, nodes->name[entry])};
        finding->drilldown.options[1] =
            (DrilldownOption){"request", text_format(context->arena, "%" PRIu32, nodes->request_id[entry])};
    } else if (trace->slice.name[trace->span.slice_id[entry]]) {
        finding->drilldown.options[0] =
            (DrilldownOption){"slice", trace_text(trace, trace->slice.name[trace->span.slice_id[entry]])};
    }
    code_take(review, span, finding);
    evidence_text(finding, "service", span_service(trace, span));
    evidence_text(finding, "route", trace_text(trace, nodes->name[entry]));
    evidence_text(finding, "route_service", span_service(trace, entry));
    return finding;
}

static void cost_breakdown_add(const SpanReview *review, const SpanCost *blamed, Finding *finding) {
    const Trace *trace = review->context->trace;
    Arena *arena = review->context->arena;
    const SpanRoute *route = &review->all->routes.at[blamed->route];
    Breakdown breakdown = {
        finding, text_format(arena, "The critical path of %s", trace_text(trace, trace->span_node.name[route->span])),
        UNIT_DUR, route->dur};
    VEC_EACH(const SpanCost, cost, review->all->costs) {
        if (cost->route != blamed->route || !breakdown_has_room(&breakdown, cost == blamed)) continue;
        breakdown_add(&breakdown, span_cost_phrase(arena, trace, cost), cost->dur, cost == blamed)->count = cost->count;
    }
}

static const Rule *rule_of(const Trace *trace, const SpanCost *cost) {
    static const Rule *const by_role[] = {
        [ROLE_SELF] = &rule_span_time, [ROLE_CALL] = &rule_slow_call, [ROLE_TRANSIT] = &rule_slow_transit};
    return cost->is_repeated ? &rule_repeated_calls : by_role[trace->span_node.role[cost->span]];
}

static bool costs_are_alike(const Trace *trace, const SpanCost *a, const SpanCost *b) {
    return trace->span_node.place[a->span] == trace->span_node.place[b->span] && rule_of(trace, a) == rule_of(trace, b);
}

/* The name of a child that outlives a span, and is under way for most of the span's own time; or NULL. Spans do not
 * tell whether that is work in the background, or was waited for until a timeout. */
static const char *outliving_child_of(const AnalysisContext *context, uint32_t span) {
    const Trace *trace = context->trace;
    const SpanNodeTable *nodes = &trace->span_node;
    uint32_t child = span + 1; /* children come in the order of their starts */
    while (child < trace->span.table.count &&
           (trace->span.parent_id[child] != span || trace->span.waiter_id[child] != NONE ||
            trace->span.kind[child] == SPAN_CONSUMER || nodes->end[child] <= nodes->end[span]))
        child++;
    if (child == trace->span.table.count) return NULL;
    SpanPath path = {trace, context->arena, .wants_steps = true};
    span_path_find(&path, span);
    int64_t shared_dur = 0;
    VEC_EACH(const SpanStep, step, path.steps)
        shared_dur += step->span == span ? span_dur(span_clip(step->time, span_time(trace, child))) : 0;
    return shared_dur > path.visits.at->self_dur / 2 ? trace_text(trace, nodes->name[child]) : NULL;
}

/* Its stake is the time of that place in all routes. */
static Finding *cost_finding_new(SpanReview *review, const SpanCost *cost) {
    const Trace *trace = review->context->trace;
    const SpanRoute *route = &review->all->routes.at[cost->route];
    int64_t stake_dur = 0;
    VEC_EACH(const SpanCost, other, review->all->costs)
        stake_dur = MIN(stake_dur + (costs_are_alike(trace, cost, other) ? other->dur : 0), TS_LIMIT);
    Finding *finding = span_finding_new(review, rule_of(trace, cost), cost->span, cost->worst_entry, stake_dur);
    bool is_in_tail = cost->tail_dur > cost->dur / 2;
    evidence_dur(finding, "each",
                 is_in_tail ? cost->tail_dur / cost->tail_count : cost->dur / MAX(cost->entry_count, 1));
    int64_t affected = is_in_tail ? cost->tail_count : cost->entry_count;
    evidence_count(finding, "affected",
                   route->count > 1 && (is_in_tail || affected < route->count / 2) ? affected : NULL_INT);
    evidence_count(finding, "requests", route->count > 1 ? route->count : NULL_INT);
    evidence_text(finding, "a_request", route->count > 1 ? "a request" : NULL);
    evidence_share(finding, "route_share", ratio_of(cost->dur, route->dur));
    evidence_dur(finding, "median", route->p50_dur);
    evidence_dur(finding, "p99", route->count > 1 ? route->p99_dur : NULL_INT);
    evidence_text(finding, "statement", finding->rule == &rule_span_time ? NULL : statement_of(review, cost->span));
    if (finding->rule == &rule_span_time)
        evidence_text(finding, "outliving", outliving_child_of(review->context, cost->span));
    if (cost->is_repeated) {
        evidence_count(finding, "calls", (cost->count + cost->entry_count / 2) / MAX(cost->entry_count, 1));
        bool is_elsewhere = cost->inner_dur > cost->dur / 2 &&
                            trace->span_node.place[cost->inner_span] != trace->span_node.place[cost->span];
        evidence_text(finding, "inner",
                      is_elsewhere ? span_phrase(review->context->arena, trace, cost->inner_span) : NULL);
    }
    cost_breakdown_add(review, cost, finding);
    return finding;
}

/* One slow request among many may be a cold start. What looks like a span's own time may be that of a span which is
 * missing. */
static bool cost_is_problem(const SpanReview *review, const SpanCost *cost) {
    const double least_share = 0.3, least_tail_share = 0.15;
    const SpanRoute *route = &review->all->routes.at[cost->route];
    int64_t least_count = route->count > 3 ? 2 : 1;
    return (cost->is_repeated || cost->partial_dur <= cost->dur / 2) &&
           ((cost->long_count >= least_count && ratio_of(cost->long_dur, route->dur) >= least_share) ||
            (cost->tail_count >= least_count && ratio_of(cost->tail_dur, route->dur) >= least_tail_share));
}

/* Calls queue in front of a service that is busy with its own work, and the spans show that as time on the way. */
static void queues_rank_after_causes(const Trace *trace, const SpanCost *const *costs, Finding **findings,
                                     size_t count) {
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < count && findings[i]->rule == &rule_slow_transit; k++)
            if (findings[k]->rule == &rule_span_time && trace->span_node.last_id[costs[i]->span] != NONE &&
                findings[k]->upid == trace->span.upid[trace->span_node.last_id[costs[i]->span]])
                findings[i]->rank_dur = MIN(findings[i]->rank_dur, findings[k]->rank_dur - 1);
}

static void costs_review(SpanReview *review) {
    const double least_share = 0.01;
    const Trace *trace = review->context->trace;
    const SpanCost *blamed[MOST_WARNINGS];
    Finding *findings[MOST_WARNINGS];
    size_t count = 0;
    VEC_EACH(const SpanCost, cost, review->all->costs) {
        if (count == MOST_WARNINGS || ratio_of(cost->dur, review->all->dur) < least_share) break;
        bool is_new = cost_is_problem(review, cost);
        for (size_t i = 0; i < count; i++) is_new &= !costs_are_alike(trace, cost, blamed[i]);
        if (is_new) findings[count] = cost_finding_new(review, blamed[count] = cost), count++;
    }
    queues_rank_after_causes(trace, blamed, findings, count);
    if (count > 0 || review->all->costs.count == 0 || review->all->costs.at->dur == 0) return;
    Finding *greatest = cost_finding_new(review, review->all->costs.at);
    greatest->severity = SEVERITY_INFO;
    greatest->ranks_last = review->found->count > 1;
}

/* The span in which a failure began, as far as spans that failed lead down. Of several, the last to end. */
static uint32_t failure_origin(const Trace *trace, uint32_t span) {
    const SpanNodeTable *nodes = &trace->span_node;
    for (uint32_t waited = nodes->last_id[span]; waited != NONE;)
        if (trace->span.failed[waited])
            waited = nodes->last_id[span = waited];
        else
            waited = nodes->earlier_id[waited];
    return span;
}

/* Where the calls of one place that failed by themselves, as at a timeout, spent most of their time on the server's
 * side; or NULL. `spans` holds the spans that failed with them. */
static const char *failed_calls_phrase(const AnalysisContext *context, IndexVec spans, Str place) {
    const Trace *trace = context->trace;
    const SpanNodeTable *nodes = &trace->span_node;
    SpanPath path = {trace, context->arena};
    Tally places = tally_new(context->arena);
    VEC_EACH(const uint32_t, span, spans) {
        uint32_t call = trace->span.failed[*span] ? failure_origin(trace, *span) : NONE;
        if (call == NONE || nodes->place[call] != place || nodes->role[call] == ROLE_SELF) continue;
        span_path_find(&path, call);
        VEC_EACH(const SpanVisit, visit, path.visits)
            tally_add(&places, pair_key(nodes->place[visit->span], nodes->role[visit->span]), visit->self_dur,
                      visit->span);
    }
    TALLY_EACH(group, places) {
        if (key_high(group->key) != place && group->sum > places.sum / 2)
            return span_phrase(context->arena, trace, group->max_row);
    }
    return NULL;
}

/* `spans` holds those that failed, of `count` with one place. `survivor` is an outermost span that did not fail with
 * them, or NONE. */
static void failures_review(SpanReview *review, IndexVec spans, int64_t count, uint32_t survivor) {
    enum { LEAST_FAILURES = 5 };
    const double least_share = 0.01;
    const Trace *trace = review->context->trace;
    Tally origins = tally_new(review->context->arena);
    VEC_EACH(const uint32_t, span, spans) {
        if (trace->span.failed[*span])
            tally_add(&origins, trace->span_node.place[failure_origin(trace, *span)], span_dur(span_time(trace, *span)),
                      *span);
    }
    if ((origins.count < LEAST_FAILURES && origins.count <= count / 2) || ratio_of(origins.count, count) < least_share)
        return;
    tally_sort(&origins, TALLY_BY_COUNT);
    uint32_t entry = origins.groups.at->max_row, origin = failure_origin(trace, entry);
    Finding *finding = span_finding_new(review, &rule_failed_spans, origin, entry, origins.sum);
    evidence_count(finding, "failures", origins.count);
    evidence_count(finding, "requests", count);
    evidence_count(finding, "from_there", origins.groups.at->count);
    evidence_text(finding, "inner", failed_calls_phrase(review->context, spans, trace->span_node.place[origin]));
    evidence_text(finding, "survivor", survivor == NONE ? NULL : trace_text(trace, trace->span_node.name[survivor]));
    evidence_text(finding, "survivor_service", survivor == NONE ? NULL : span_service(trace, survivor));
    Breakdown breakdown = {finding, "Where the failures begin", UNIT_COUNT, origins.count};
    TALLY_EACH(group, origins)
        breakdown_add(&breakdown, trace_text(trace, key_low(group->key)), group->count, group == origins.groups.at);
}

static void find_in_spans(const AnalysisContext *context, UNUSED const Diagnosis *diagnosis, FindingVec *found) {
    enum { MOST_FAILING_ROUTES = 3 };
    if (context->trace->span.table.count == 0) return;
    SpanReview review = {context, span_costs(context), found};
    payload_init(&review.payload, context->arena);
    VEC_EACH(const SpanRoute, route, review.all->routes) {
        if (found->count < MOST_FAILING_ROUTES) failures_review(&review, route->spans, route->count, NONE);
    }
    InnerFailuresVec inner = span_inner_failures(context, review.all);
    VEC_EACH(const InnerFailures, place, inner) {
        if (found->count < MOST_FAILING_ROUTES) failures_review(&review, place->failed, place->count, place->entry);
    }
    costs_review(&review);
}

#define IN_REQUESTS "[ in each of {affected} of {requests} requests|[ {a_request}]]"
#define OF_ROUTE \
    ". That is {route_share} of the critical path of {route} in {route_service}, [whose p99 is {p99} against a median of {median}|which took {median}]."
#define ABOUT_SPANS(NAME, CAUSE) \
    .name = #NAME, .severity = SEVERITY_WARNING, .cause = CAUSE, .needs = PART(OPERATION), .stands_alone = true, \
    .find = find_in_spans
#define ABOUT_PATH(NAME, CAUSE) ABOUT_SPANS(NAME, CAUSE), .stake = "that time, over all requests"
#define WHEN_LONG "requests in which it takes 100 ms give it 30% of a route's time, or 15% if they are its slow ones"

const Rule rule_slow_call = {
    ABOUT_PATH(slow_call, CAUSE_WAIT),
    .advice = "Make that call faster, keep its answers, or do other work while it runs.",
    .help =
        "A service waits for a database, or for another service that has no spans. The greatest cost of a healthy system is `info`.",
    .threshold = WHEN_LONG,
    .sentence = "{service} waits for {culprit}[ (as in {statement})], for {each}" IN_REQUESTS OF_ROUTE,
};

const Rule rule_repeated_calls = {
    ABOUT_PATH(repeated_calls, CAUSE_WAIT),
    .advice = "Ask for them all in one call, or start the calls together.",
    .help = "A service makes the same call many times in a row for one request.",
    .threshold =
        "it makes 10, and they take 20 ms of the request and 30% of a route's time, or 15% if they make its slow ones",
    .sentence = "{service} calls {culprit}[ (as in {statement})] {calls} times in a row, for {each}" IN_REQUESTS
                "[, mostly {inner}]" OF_ROUTE,
};

const Rule rule_span_time = {
    ABOUT_PATH(span_time, CAUSE_NONE),
    .advice = "Record that service with `weft record` to see what its code does, or put spans inside that one.",
    .help = "A span takes long while it waits for no other span. Spans do not tell whether it runs or sleeps.",
    .threshold = WHEN_LONG,
    .sentence =
        "{service} [either works or waits for {outliving}, which outlives the span, in {culprit}|spends its own time in {culprit}, outside any span that it waits for]: {each}" IN_REQUESTS
            OF_ROUTE,
};

const Rule rule_slow_transit = {
    ABOUT_PATH(slow_transit, CAUSE_WAIT),
    .advice =
        "Look at the network, at the caller's pool of connections, and at whether either service is too busy to take the call up.",
    .help = "A call takes much longer than the span that serves it.",
    .threshold = WHEN_LONG,
    .sentence = "{service} waits for {culprit} before and after that is served, for {each}" IN_REQUESTS OF_ROUTE,
};

const Rule rule_failed_spans = {
    ABOUT_SPANS(failed_spans, CAUSE_EXCEPTION),
    .advice = "Read the status and the events among the arguments of that span.",
    .help =
        "The spans of a route or of a call end in an error, even if their callers carry on. It is blamed on the innermost span that failed with them.",
    .threshold = "five of them do, or most; and 1% of them",
    .stake = "the time of those requests",
    .sentence =
        "{route} in {route_service} fails in {failures} of {requests} request{requests?|s}. In {from_there} of them, the failure begins in {service}, in {culprit}[, whose time is mostly {inner}].[ {survivor} in {survivor_service} carries on without an error.]",
};
