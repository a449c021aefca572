/* The critical path of a span, through the spans that it waits for. docs/opentelemetry.md gives the rules. A path costs
 * as much as the spans on it and their children, and is made when it is wanted. It needs PART(OPERATION). */
#pragma once

#include "analysis/context.h"

/* A span on a path. It comes after the one that waits for it. */
typedef struct {
    uint32_t span;
    uint32_t outer;   /* the visit that waits for it, or NONE */
    int64_t dur;      /* of the path, in it and in those below */
    int64_t self_dur; /* in it alone */
} SpanVisit;

/* A stretch of a path that is in one span alone. */
typedef struct {
    Span time;
    uint32_t span;
} SpanStep;

/* Ready for use once the first two are set. Each path takes the place of the last. */
typedef struct {
    const Trace *trace;
    Arena *arena;
    bool wants_steps;
    VEC(SpanVisit) visits;
    VEC(SpanStep) steps; /* the latest first */
    VEC(struct PathFrame) frames;
} SpanPath;

void span_path_find(SpanPath *path, uint32_t span);

/* Whether work starts with it that no span waits for: it has no parent, or takes up a message or a request that was
 * sent and not waited for. */
static inline bool span_is_entry(const Trace *trace, uint32_t span) {
    const SpanTable *spans = &trace->span;
    return spans->waiter_id[span] == NONE &&
           (spans->parent_id[span] == NONE || spans->kind[span] == SPAN_CONSUMER || spans->kind[span] == SPAN_SERVER);
}

static inline Span span_time(const Trace *trace, uint32_t span) {
    return (Span){trace->span_node.start[span], trace->span_node.end[span]};
}

static inline const char *span_service(const Trace *trace, uint32_t span) {
    return trace_text(trace, trace->process.name[trace->span.upid[span]]);
}

/* The entries in scope. Where that is narrowed to some services or routes, their outermost requests count too. */
IndexVec spans_outermost(const AnalysisContext *context);

/* `self`, `call` or `transit`. */
const char *span_role_name(SpanRole role);

/* Says what the time in a span alone went to: "in stock, waiting for SELECT orders". */
const char *span_phrase(Arena *arena, const Trace *trace, uint32_t span);
