/* Narrows a trace to some processes, some threads and a range of time. A row is in scope if it starts in the range. */
#pragma once

#include "model/trace.h"

typedef struct {
    const char *process;    /* a pid, or a name in any case, with or without `.exe` or `.dll`; NULL for all */
    const char *thread;     /* a tid, a name or a role; NULL for all */
    int64_t from_ns, to_ns; /* from the trace's start; NULL_INT for an open end */
} ScopeRequest;

/* Needs PART_BASE. A request that matches nothing fails, and the message lists what there is. */
Status scope_set(Trace *trace, const ScopeRequest *request, Error *error);

static inline bool scope_is_narrowed(const Scope *scope) {
    return scope->has_thread || scope->start_ts != INT64_MIN || scope->end_ts != INT64_MAX;
}

static inline bool scope_has_time(const Scope *scope, int64_t ts) {
    return ts >= scope->start_ts && ts <= scope->end_ts;
}

static inline bool scope_has_process(const Scope *scope, uint32_t upid) {
    return !scope->has_process || (upid != NONE && scope->has_process[upid]);
}

static inline bool scope_has_thread(const Scope *scope, uint32_t utid) {
    return !scope->has_thread || (utid != NONE && scope->has_thread[utid]);
}

static inline bool scope_has(const Scope *scope, uint32_t utid, int64_t ts) {
    return scope_has_time(scope, ts) && scope_has_thread(scope, utid);
}

typedef struct {
    int64_t start_ts, end_ts;
} Span;

static inline int64_t span_dur(Span span) { return MAX(span.end_ts - span.start_ts, 0); }

static inline Span span_clip(Span span, Span to) {
    return (Span){MAX(span.start_ts, to.start_ts), MIN(span.end_ts, to.end_ts)};
}

/* The time in scope of the whole trace, or of one process: its "run". */
Span scope_span(const Trace *trace);
Span scope_process_span(const Trace *trace, uint32_t upid);

/* Tells which rows of any table are in scope, from the time, thread and process that it has or refers to. */
typedef struct RowScope RowScope;

/* NULL if all its rows are. Valid until the table changes. */
const RowScope *row_scope_new(Arena *arena, const Trace *trace, TableId table);
bool row_scope_has(const RowScope *scope, uint32_t row);
