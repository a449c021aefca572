#include "analysis/requests/span_paths.h"

#include "base/units.h"

/* A span that the path has entered. It is walked from its end to its start. */
typedef struct PathFrame {
    Span rest;
    uint32_t visit;
    uint32_t next;    /* the span that it waits for which ends last, of those not yet looked at */
    uint32_t longest; /* of those that were passed over because they were still under way, the first to start */
    uint32_t hops;    /* from service to service */
} PathFrame;

static void span_enter(SpanPath *path, uint32_t span, Span time, uint32_t outer, uint32_t hops) {
    const Trace *trace = path->trace;
    hops += trace->span.kind[span] == SPAN_SERVER;
    *VEC_ADD(path->arena, &path->frames) =
        (PathFrame){time, (uint32_t)path->visits.count,
                    hops > LIMIT_SERVICE_HOPS ? NONE : trace->span_node.last_id[span], NONE, hops};
    *VEC_ADD(path->arena, &path->visits) = (SpanVisit){span, outer, span_dur(time)};
}

/* The span that held up what is left of a frame: the one that ended just then, else one that was under way, else the
 * last to end. NONE if there is none. Starts may be rounded, so spans in a row can seem to overlap a little. */
static uint32_t waited_take(const SpanNodeTable *nodes, PathFrame *frame) {
    enum { SLACK_NS = NS_PER_MS };
    int64_t now = frame->rest.end_ts;
    for (uint32_t span; (span = frame->next) != NONE; frame->next = nodes->earlier_id[span]) {
        if (nodes->start[span] >= now || nodes->start[span] == nodes->end[span]) continue;
        if (nodes->end[span] - SLACK_NS <= now) break;
        if (frame->longest == NONE || nodes->start[span] < nodes->start[frame->longest]) frame->longest = span;
    }
    uint32_t last = frame->next;
    if (frame->longest != NONE && nodes->start[frame->longest] < now &&
        (last == NONE || nodes->end[last] < now - SLACK_NS))
        return frame->longest;
    if (last == NONE || nodes->end[last] <= frame->rest.start_ts) return NONE;
    frame->next = nodes->earlier_id[last];
    return last;
}

void span_path_find(SpanPath *path, uint32_t span) {
    path->visits.count = path->steps.count = 0;
    span_enter(path, span, span_time(path->trace, span), NONE, 0);
    while (path->frames.count > 0) {
        PathFrame *frame = &path->frames.at[path->frames.count - 1];
        SpanVisit *visit = &path->visits.at[frame->visit];
        uint32_t waited = span_dur(frame->rest) > 0 ? waited_take(&path->trace->span_node, frame) : NONE;
        Span inner = waited == NONE ? (Span){frame->rest.start_ts, frame->rest.start_ts}
                                    : span_clip(span_time(path->trace, waited), frame->rest),
             own = {inner.end_ts, frame->rest.end_ts};
        visit->self_dur += span_dur(own);
        if (path->wants_steps && span_dur(own) > 0) *VEC_ADD(path->arena, &path->steps) = (SpanStep){own, visit->span};
        frame->rest.end_ts = inner.start_ts;
        if (waited == NONE)
            path->frames.count--;
        else
            span_enter(path, waited, inner, frame->visit, frame->hops);
    }
}

IndexVec spans_outermost(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    const SpanTable *spans = &trace->span;
    const Scope *scope = &context->scope;
    bool *is_covered = ARENA_ARRAY(context->arena, bool, spans->table.count);
    IndexVec chosen = {0};
    for (uint32_t span = 0; span < spans->table.count; span++) {
        uint32_t request = trace->span_node.request_id[span];
        bool is_served = spans->kind[span] == SPAN_SERVER;
        Span time = span_time(trace, span);
        if ((is_covered[span] = spans->waiter_id[span] != NONE && is_covered[spans->waiter_id[span]]) ||
            !(is_served || span_is_entry(trace, span)) || !scope_has_process(scope, spans->upid[span]) ||
            !scope_meets(scope, time.start_ts, span_dur(time)) ||
            (scope->has_request && !(is_served && scope->has_request[request])))
            continue;
        is_covered[span] = true;
        *VEC_ADD(context->arena, &chosen) = span;
    }
    return chosen;
}

const char *span_role_name(SpanRole role) {
    return role == ROLE_SELF ? "self" : role == ROLE_CALL ? "call" : "transit";
}

const char *span_phrase(Arena *arena, const Trace *trace, uint32_t span) {
    uint8_t role = trace->span_node.role[span];
    return text_format(arena, "in %s, %s %s%s", span_service(trace, span),
                       role == ROLE_SELF   ? "in"
                       : role == ROLE_CALL ? "waiting for"
                                           : "on the way to and from",
                       trace_text(trace, trace->span_node.name[span]), role == ROLE_SELF ? " itself" : "");
}
