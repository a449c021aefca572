/* Rules about the time of a service's requests. */
#include "analysis/profile/sites.h"
#include "analysis/requests/parts.h"
#include "analysis/tally.h"
#include "diagnosis/advice.h"
#include "diagnosis/blame_words.h"
#include "diagnosis/breakdown.h"
#include "diagnosis/rules.h"

typedef struct {
    const AnalysisContext *context;
    const Diagnosis *diagnosis;
    const Service *service;
    FindingVec *found;
    int64_t dur;     /* of all requests */
    int64_t own_dur; /* the same without the time in which they may have waited for each other's work */
    bool is_jammed;  /* threads are busy or blocked, so that any await is long */
} RequestReview;

/* One await at a blame's place. */
typedef struct {
    Span span;
    uint32_t operation, call;
    bool may_queue;
} Await;

typedef VEC(Await) AwaitVec;

static int64_t site_line(const Trace *trace, uint32_t site) {
    return site == NONE ? 0 : stack_location(trace, &trace->stack, site).line;
}

/* In time order. With `of_one_place`, only those that are like most: on its line, and in a call or in none. */
static AwaitVec awaits_of(const RequestReview *review, const Blame *blame, bool of_one_place) {
    const Trace *trace = review->context->trace;
    AwaitVec awaits = {0};
    VEC_EACH(const OperationTime, time, review->service->times) {
        if (time->kind == TIME_AWAITING && time->cause == blame->cause &&
            (time->stack == NONE ? STR_NULL : site_label(trace, time->stack)) == blame->culprit &&
            (!of_one_place ||
             (site_line(trace, time->stack) == site_line(trace, blame->site) &&
              (task_wait_call(trace, time->task_wait) != NONE) == (blame->object_dur > blame->dur / 2))))
            *VEC_ADD(review->context->arena, &awaits) =
                (Await){time->span, trace->task_wait.operation_id[time->task_wait],
                        task_wait_call(trace, time->task_wait), trace->task_wait.may_queue[time->task_wait]};
    }
    sort_records(review->context->arena, awaits.at, awaits.count, sizeof(Await));
    return awaits;
}

/* A queue is served in order, and makes each wait the longer the more are ahead of it. A delay takes as long for any
 * number. Returns the most that waited at once, or 0 if they do not queue. */
static int64_t queue_length(Arena *arena, AwaitVec awaits) {
    enum { LEAST_AWAITS = 10, LEAST_MEAN_NS = 5 * NS_PER_MS };
    const double least_correlation = 0.6, least_share_in_order = 0.5, least_mean_ahead = 1.5;
    if (awaits.count < LEAST_AWAITS) return 0;
    int64_t *ends = ARENA_ARRAY(arena, int64_t, awaits.count), most = 0;
    for (size_t i = 0; i < awaits.count; i++) ends[i] = awaits.at[i].span.end_ts;
    sort_ints(arena, ends, awaits.count);
    double count = (double)awaits.count, ahead = 0, dur = 0, ahead_squares = 0, dur_squares = 0, products = 0,
           in_order = 0;
    for (size_t i = 0; i < awaits.count; i++) {
        double before = (double)(i - MIN(i, sort_lower_bound(ends, awaits.count, awaits.at[i].span.start_ts + 1))),
               own = (double)span_dur(awaits.at[i].span);
        ahead += before, dur += own, ahead_squares += before * before, dur_squares += own * own,
            products += before * own;
        in_order += ends[i] == awaits.at[i].span.end_ts;
        most = MAX(most, (int64_t)before + 1);
    }
    double spread = count * ahead_squares - ahead * ahead, together = count * products - ahead * dur,
           correlation = together / sqrt(spread * (count * dur_squares - dur * dur));
    bool grows_with_queue = together / spread * ahead >= dur / 2; /* the queue explains half of the mean wait */
    return correlation >= least_correlation && grows_with_queue && in_order >= least_share_in_order * count &&
                   ahead >= least_mean_ahead * count && dur >= LEAST_MEAN_NS * count
               ? most
               : 0;
}

/* The slow requests must be slow here, and not all at one moment, as a hiccup of the machine would make them. */
static bool awaits_make_tail(const RequestReview *review, const Route *route, AwaitVec awaits) {
    enum { LEAST_EXCESS_NS = 50 * NS_PER_MS };
    const double least_share_of_route = 0.25;
    const Trace *trace = review->context->trace;
    const RequestTable *requests = &trace->request;
    Tally durs = tally_new(review->context->arena);
    VEC_EACH(const Await, await, awaits) tally_add(&durs, await->operation, span_dur(await->span), 0);
    int64_t median_dur = requests->dur[route->steady.at[route->steady.count / 2]], excess_dur = 0,
            first_end_ts = INT64_MAX, last_ts = INT64_MIN;
    for (size_t i = 0, count = route_tail_count(trace, route); i < count; i++) {
        uint32_t row = route->steady.at[i], index = map_get(&durs.indexes, 0, requests->operation_id[row]);
        int64_t excess = index == NONE ? 0 : durs.groups.at[index].sum - median_dur;
        if (excess < LEAST_EXCESS_NS || excess < (requests->dur[row] - median_dur) / 2) continue;
        excess_dur += excess;
        first_end_ts = MIN(first_end_ts, requests->ts[row] + requests->dur[row]);
        last_ts = MAX(last_ts, requests->ts[row]);
    }
    return last_ts > first_end_ts && ratio_of(excess_dur, route_steady_dur(trace, route)) >= least_share_of_route;
}

/* How many calls a request makes here one after another, if that is many; else 0. */
static int64_t calls_in_a_row(Arena *arena, AwaitVec awaits) {
    enum { LEAST_CALLS = 10, LEAST_NS = 50 * NS_PER_MS };
    Tally calls = tally_new(arena), requests = tally_new(arena);
    VEC_EACH(const Await, await, awaits) {
        if (await->call != NONE) tally_add(&calls, await->call, 0, 0);
        tally_add(&requests, await->operation, span_dur(await->span), 0);
    }
    int64_t count = (int64_t)MAX(requests.groups.count, 1), each = ((int64_t)calls.groups.count + count / 2) / count;
    return each >= LEAST_CALLS && requests.sum / count >= LEAST_NS ? each : 0;
}

static void route_breakdown_add(const RequestReview *review, const Blame *blame, const Route *route, Finding *finding) {
    const AnalysisContext *context = review->context;
    const Blames *blames = &review->service->blames;
    int64_t *durs = ARENA_ARRAY(context->arena, int64_t, blames->blames.count);
    for (size_t i = 0; i < blames->path.costs.count; i++)
        if (blames->of_costs[i] != NONE && blames->path.costs.at[i].place.route == blame->route)
            durs[blames->of_costs[i]] += blames->path.costs.at[i].dur;
    const char *title = text_format(context->arena, "The time of %s", trace_text(context->trace, blame->route));
    breakdown_add_blames(context, (Breakdown){finding, title, UNIT_DUR, route_steady_dur(context->trace, route)},
                         blames, durs, blame);
}

static Finding *request_finding_new(const RequestReview *review, const Rule *rule, const Blame *blame,
                                    const Route *route) {
    const AnalysisContext *context = review->context;
    const Trace *trace = context->trace;
    const char *name = trace_text(trace, blame->route);
    Finding *finding = finding_new(context, review->found, rule, review->service->upid, blame->dur, "tree");
    finding_blame(context, review->diagnosis, &review->service->blames, blame, finding);
    if (blame->activity != ACTIVITY_WAITING) finding->utid = NONE;
    evidence_text(finding, "code",
                  blame->culprit ? blame_who(context, blame, trace->process.table.count > 1)
                                 : "Code that has no stack in the trace");
    finding->drilldown.options[0] = (DrilldownOption){"route", name};
    finding->drilldown.options[1] = (DrilldownOption){"weight", "wall"};
    finding->is_on_path = true;
    finding->whole_dur = review->dur;
    finding->focus = blame->longest;
    if (rule->advice) finding->advice = rule->advice;
    evidence_text(finding, "route", name);
    evidence_share(finding, "route_share", ratio_of(blame->route_dur, route_steady_dur(trace, route)));
    evidence_dur(finding, "p99", route->p99_dur);
    evidence_dur(finding, "median", route->p50_dur);
    route_breakdown_add(review, blame, route, finding);
    if (blame->route_dur >= blame->dur / 3 * 2) return finding;
    evidence_share(finding, "share", ratio_of(blame->dur, review->dur));
    breakdown_add_blames(context, (Breakdown){finding, "The time of all requests", UNIT_DUR, review->dur},
                         &review->service->blames, NULL, blame);
    return finding;
}

static void await_review(const RequestReview *review, const Blame *blame, const Route *route, bool is_first) {
    enum { SLOW_NS = 100 * NS_PER_MS };
    const double least_share_of_route = 0.3;
    double share = ratio_of(blame->route_dur, route_steady_dur(review->context->trace, route));
    if (share < least_share_of_route) return;
    AwaitVec awaits = awaits_of(review, blame, false);
    int64_t queueing_dur = 0;
    VEC_EACH(const Await, await, awaits) queueing_dur += await->may_queue ? span_dur(await->span) : 0;
    int64_t calls = calls_in_a_row(review->context->arena, awaits); /* which keep the pool busy themselves */
    if (queueing_dur > blame->dur / 3 && calls == 0) return;
    int64_t queue = blame->cause == CAUSE_WAIT && calls == 0
                        ? queue_length(review->context->arena, awaits_of(review, blame, true))
                        : 0;
    bool is_problem =
        !review->is_jammed && (calls > 0 || queue > 0 || blame->route_dur / (int64_t)route->steady.count >= SLOW_NS ||
                               awaits_make_tail(review, route, awaits));
    if (!is_problem && !is_first) return;
    Finding *finding =
        request_finding_new(review, is_problem && queue ? &rule_queued_await : &rule_slow_await, blame, route);
    evidence_count(finding, "queue", queue);
    if (finding->rule == &rule_queued_await && blame->object_dur <= blame->dur / 2) finding->cause = CAUSE_LOCK;
    if (finding->rule == &rule_slow_await && blame->cause == CAUSE_SLEEP)
        finding->advice = advice_for_cause(CAUSE_SLEEP);
    if (calls > 0)
        evidence_count(finding, "calls", calls),
            finding->advice = "Ask for them all in one call, or start the calls together.";
    if (!is_problem) finding->severity = SEVERITY_INFO, finding->ranks_last = true, finding->rank_dur = 0;
}

/* Returns whether it has found much to mend. */
static bool work_review(const RequestReview *review, const Blame *blame, const Route *route) {
    enum { LEAST_SAMPLES = 10, LEAST_MEAN_NS = 2 * NS_PER_MS };
    const double least_share = 0.15, least_share_of_route = 0.4, jamming_share = 0.3, least_share_of_time = 0.05,
                 most_own_share = 0.75;
    double share = ratio_of(blame->dur, review->own_dur);
    bool runs = blame->activity == ACTIVITY_RUNNING,
         is_large = ratio_of(blame->dur, review->service->recorded_dur) >= least_share_of_time ||
                    blame->route_dur / (int64_t)route->steady.count >= LEAST_MEAN_NS;
    /* A middleware only passes the request on. */
    bool is_framework = blame->callee_dur > blame->dur / 3 &&
                        text_starts_with(trace_text(review->context->trace, blame->callee), "Microsoft.AspNetCore.");
    if ((!blame->culprit && blame->cause != CAUSE_STARVATION) || blame->cause == CAUSE_JIT || is_framework ||
        (runs && blame->samples < LEAST_SAMPLES) || !is_large ||
        (share < least_share &&
         ratio_of(blame->route_dur, route_steady_dur(review->context->trace, route)) < least_share_of_route))
        return false;
    Finding *finding = request_finding_new(review, &rule_request_time, blame, route);
    bool holds_others_up = share >= jamming_share && ratio_of(review->own_dur, review->dur) <= most_own_share;
    if ((blame->cause == CAUSE_CPU && !holds_others_up) || (blame->site == NONE && blame->cause != CAUSE_STARVATION))
        finding->severity = SEVERITY_INFO;
    finding->ranks_last = finding->severity == SEVERITY_INFO && (share < least_share || blame->site == NONE);
    return share >= jamming_share;
}

static void overload_review(const RequestReview *review) {
    const double least_share = 0.4;
    int64_t dur = review->dur - review->own_dur;
    if (review->is_jammed || !stake_matters(review->context, dur, review->dur, least_share)) return;
    Finding *finding =
        finding_new(review->context, review->found, &rule_overload, review->service->upid, dur, "requests");
    finding->whole_dur = review->dur;
    finding->rank_dur = 0; /* any function that stands out says more */
    Breakdown breakdown = {finding, "The time of all requests", UNIT_DUR, review->dur};
    breakdown_add(&breakdown, "Waits for a core, and awaits that a busy thread ends", dur, true);
    breakdown_add(&breakdown, "All else", review->own_dur, false);
}

static void find_in_requests(const AnalysisContext *context, const Diagnosis *diagnosis, FindingVec *found) {
    enum { MOST_REVIEWED = 16 };
    if (!diagnosis_has_requests(diagnosis)) return;
    const Service *service = &diagnosis->service;
    RequestReview review = {context, diagnosis, service, found, service->blames.path.dur, service->blames.path.dur};
    VEC_EACH(const OperationTime, time, service->times) {
        if (time->kind == TIME_READY ||
            (time->kind == TIME_AWAITING && context->trace->task_wait.may_queue[time->task_wait]))
            review.own_dur -= time->dur;
    }
    const Blame *blames = service->blames.blames.at;
    size_t count = MIN(service->blames.blames.count, MOST_REVIEWED);
    while (count > 0 && !stake_matters(context, blames[count - 1].dur, review.dur, 0.01)) count--;
    for (size_t i = 0; i < count; i++)
        if (blames[i].activity != ACTIVITY_AWAITING)
            review.is_jammed |=
                work_review(&review, &blames[i], service_route(context->trace, service, blames[i].route));
    for (size_t i = 0; i < count; i++)
        if (blames[i].activity == ACTIVITY_AWAITING)
            await_review(&review, &blames[i], service_route(context->trace, service, blames[i].route), i == 0);
    overload_review(&review);
}

#define OF_ROUTE \
    ". That is [{share} of the time of all requests, and ]{route_share} of the time of {route}, whose p99 is {p99} against a median of {median}."
#define ABOUT_REQUESTS(NAME, CAUSE) \
    .name = #NAME, .severity = SEVERITY_WARNING, .cause = CAUSE, .needs = PART(OPERATION), \
    .stake = "that time, over all requests", .find = find_in_requests

const Rule rule_request_time = {
    ABOUT_REQUESTS(request_time, CAUSE_NONE),
    .help =
        "A function runs, blocks or waits for a lock while it serves requests. Running is `info`, unless requests spend a quarter of their time waiting for a core or a thread.",
    .threshold = "it takes 15% of all requests' time or 40% of a route's, and 2 ms of each or 5% of a thread",
    .sentence = "{code} {does}" BLAME_DETAIL OF_ROUTE,
};

const Rule rule_slow_await = {
    ABOUT_REQUESTS(slow_await, CAUSE_WAIT),
    .advice = "Make that faster, keep its answers, or give it a timeout.",
    .help = "A function awaits a slow call or a delay. The greatest await of a healthy service is `info`.",
    .threshold =
        "it takes 30% of a route's time, and 100 ms of each request, most of the route's tail, or 50 ms in ten calls",
    .sentence = "{code} {does}[ for {target}][, {calls} times a request]" OF_ROUTE,
};

const Rule rule_queued_await = {
    ABOUT_REQUESTS(queued_await, CAUSE_LOCK),
    .advice = "Let more through at once, or hold it for less long. If it is a channel, feed it faster.",
    .help = "Requests queue at one await, as for a semaphore or a pool of connections.",
    .threshold = "it takes 30% of a route's time, its waits end in order, and they grow with the number ahead",
    .sentence = "{code} waits in a queue[ for {target}], of up to {queue} requests" OF_ROUTE,
};

const Rule rule_overload = {
    .name = "overload",
    .severity = SEVERITY_INFO,
    .cause = CAUSE_NO_CORE,
    .advice = "Give the service more cores or fewer requests, or make each request cheaper.",
    .needs = PART(OPERATION),
    .help = "Requests wait for each other's work, and no one function is behind that.",
    .threshold = "waits for a core, and awaits that a busy thread ends, take 40% of all requests' time",
    .stake = "that time, over all requests",
    .sentence = "Requests wait for a core or for the busy thread pool for up to {stake_share} of their time.",
    .find = find_in_requests,
};
