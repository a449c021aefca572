/* Narrows a trace to some processes, some threads and a range of time. A row is in scope if any of it lies in the
 * range, and counts in a total for as much as does. */
#pragma once

#include "model/trace.h"

static inline bool scope_is_timed(const Scope *scope) {
    return scope->start_ts != INT64_MIN || scope->end_ts != INT64_MAX;
}

static inline bool scope_is_narrowed(const Scope *scope) {
    return scope->has_thread || scope->has_request || scope_is_timed(scope);
}

static inline bool scope_has_source(const Scope *scope, uint32_t source) {
    return !scope->has_source || scope->has_source[source];
}

/* `dur` may be NULL_INT in these two. */
static inline bool scope_meets(const Scope *scope, int64_t ts, int64_t dur) {
    return ts <= scope->end_ts && (ts >= scope->start_ts || (dur > 0 && ts + dur > scope->start_ts));
}

static inline int64_t scope_clip(const Scope *scope, int64_t ts, int64_t dur) {
    if (dur == NULL_INT || !scope_is_timed(scope)) return dur;
    int64_t end_ts = ts + dur > scope->end_ts ? scope->end_ts + 1 : ts + dur;
    return MAX(end_ts - MAX(ts, scope->start_ts), 0);
}

/* Returns a copy that shares the columns, and whose scope may be changed. */
static inline Trace *trace_for_scope(Arena *arena, const Trace *whole) {
    Trace *trace = ARENA_NEW(arena, Trace);
    *trace = *whole;
    trace->arena = arena;
    return trace;
}

/* For `has_source`. */
const bool *scope_sources_of(Arena *arena, const Trace *trace, const bool *has_process);

static inline bool scope_has_time(const Scope *scope, int64_t ts) {
    return ts >= scope->start_ts && ts <= scope->end_ts;
}

static inline bool scope_has_process(const Scope *scope, uint32_t upid) {
    return !scope->has_process || (upid != NONE && scope->has_process[upid]);
}

static inline bool scope_has_thread(const Scope *scope, uint32_t utid) {
    return !scope->has_thread || (utid != NONE && scope->has_thread[utid]);
}

/* Starts and ends by turns, in time order. */
typedef struct ThreadTimes {
    IntVec edges;
} ThreadTimes;

bool thread_times_have(const ThreadTimes *times, int64_t ts);

/* Whether the thread works on a request in scope then, if the scope is narrowed to some. */
static inline bool scope_has_moment(const Scope *scope, uint32_t utid, int64_t ts) {
    return !scope->times || (utid != NONE && thread_times_have(&scope->times[utid], ts));
}

static inline bool scope_has(const Scope *scope, uint32_t utid, int64_t ts) {
    return scope_has_time(scope, ts) && scope_has_thread(scope, utid) && scope_has_moment(scope, utid, ts);
}

/* For a track of slices. Where threads are named, one with no thread is in scope only if it concerns them all, as GC
 * pauses do. */
bool scope_has_track(const Scope *scope, const Trace *trace, uint32_t track);

typedef struct {
    int64_t start_ts, end_ts;
} Span;

typedef VEC(Span) SpanVec;

/* 0 if it ends before it starts, however long before. */
static inline int64_t span_dur(Span span) {
    return span.end_ts > span.start_ts ? MAX(span.end_ts - span.start_ts, 0) : 0;
}

/* Returns the span of a row of any table. `dur` may be NULL_INT. */
static inline Span span_from(int64_t ts, int64_t dur) { return (Span){ts, ts + int_or(dur, 0)}; }

/* That covers nothing yet. */
#define SPAN_UNSEEN ((Span){INT64_MAX, INT64_MIN})

static inline void span_cover(Span *span, int64_t ts) {
    *span = (Span){MIN(span->start_ts, ts), MAX(span->end_ts, ts)};
}

static inline Span span_join(Span a, Span b) { return (Span){MIN(a.start_ts, b.start_ts), MAX(a.end_ts, b.end_ts)}; }

static inline Span span_clip(Span span, Span to) {
    return (Span){MAX(span.start_ts, to.start_ts), MIN(span.end_ts, to.end_ts)};
}

static inline int64_t span_overlap(Span span, int64_t ts, int64_t dur) {
    return span_dur(span_clip(span, (Span){ts, ts + dur}));
}

/* From the first record to the last of the recording that starts with this source. */
Span recording_span(const Trace *trace, uint32_t source);

static inline bool recordings_overlap(const Trace *trace, uint32_t a, uint32_t b) {
    return span_dur(span_clip(recording_span(trace, a), recording_span(trace, b))) > 0;
}

/* The time in scope of the whole trace, or of one process: its "run". */
Span scope_span(const Trace *trace);
Span scope_process_span(const Trace *trace, uint32_t upid);

/* Tells which rows of any table are in scope, from the time, thread and process that it has or refers to. */
typedef struct RowScope RowScope;

/* NULL if all its rows are. Valid until the table changes. */
const RowScope *row_scope_new(Arena *arena, const Trace *trace, const Table *table);
bool row_scope_has(const RowScope *scope, uint32_t row);

int64_t row_scope_count(Arena *scratch, const Trace *trace, TableId id);
