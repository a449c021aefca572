#include "analysis/requests/operation_times.h"

#include "analysis/requests/parts.h"
#include "analysis/requests/span_paths.h"
#include "analysis/waits/running.h"
#include "base/sort.h"
#include "model/sched.h"

/* Rows of a table that may take time from a thread's. Those of one key are in time order. */
typedef struct {
    const int64_t *ts, *dur;
    Groups by_key;
    bool is_by_process;
    TimeKind kind;
    Cause cause; /* CAUSE_NONE for rows of `wait`, which have their own */
} Claims;

Cause task_wait_cause(const Trace *trace, uint32_t wait) {
    uint8_t kind = trace->task_wait.kind[wait];
    return kind == TASK_WAIT_DELAY ? CAUSE_SLEEP : kind == TASK_WAIT_QUEUED ? CAUSE_STARVATION : CAUSE_WAIT;
}

const char *operation_time_name(const Trace *trace, const OperationTime *time) {
    switch (time->kind) {
    case TIME_UNKNOWN: return time->place ? span_role_name(time->role) : "unknown";
    case TIME_RUNNING: return "running";
    case TIME_READY: return "no core";
    case TIME_AWAITING:
        return time->cause == CAUSE_STARVATION                  ? "queued"
               : trace->task_wait.may_queue[time->task_wait]    ? "await or queued"
               : task_wait_call(trace, time->task_wait) != NONE ? "call"
                                                                : "await";
    default:
        return time->cause == CAUSE_ALLOC  ? "gc"
               : time->cause == CAUSE_LOCK ? "lock"
               : time->cause == CAUSE_JIT  ? "jit"
                                           : "blocked";
    }
}

uint32_t *part_groups_new(const AnalysisContext *context) {
    size_t count = context->trace->operation_part.table.count;
    return memset(ARENA_ARRAY(context->arena, uint32_t, count + 1), 0xff, count * sizeof(uint32_t));
}

/* Returns what is left of the spans. */
static RunningSpanVec claims_take(const AnalysisContext *context, Claims claims, RunningSpanVec spans,
                                  OperationTimeVec *times) {
    const Trace *trace = context->trace;
    RunningSpanVec left = {0};
    VEC_EACH(const RunningSpan, whole, spans) {
        RunningSpan rest = *whole;
        uint32_t key = claims.is_by_process ? trace->thread.upid[rest.utid] : rest.utid,
                 place = claims.by_key.starts[key];
        for (uint32_t high = claims.by_key.starts[key + 1]; high - place > 1;) {
            uint32_t middle = place + (high - place) / 2;
            *(claims.ts[claims.by_key.rows[middle]] <= rest.span.start_ts ? &place : &high) = middle;
        }
        for (; place < claims.by_key.starts[key + 1] && claims.ts[claims.by_key.rows[place]] < rest.span.end_ts;
             place++) {
            uint32_t row = claims.by_key.rows[place];
            Span taken = span_clip(span_from(claims.ts[row], claims.dur[row]), rest.span);
            if (span_dur(taken) == 0) continue;
            if (taken.start_ts > rest.span.start_ts)
                *VEC_ADD(context->arena, &left) =
                    (RunningSpan){{rest.span.start_ts, taken.start_ts}, rest.utid, rest.group};
            OperationTime time = {rest.group, claims.kind, claims.cause,    NONE,
                                  NONE,       NONE,        span_dur(taken), .span = taken};
            if (claims.cause == CAUSE_NONE)
                time.cause = trace->wait.kind[row], time.stack = trace->wait.stack_id[row], time.wait = row;
            *VEC_ADD(context->arena, times) = time;
            rest.span.start_ts = taken.end_ts;
        }
        if (span_dur(rest.span) > 0) *VEC_ADD(context->arena, &left) = rest;
    }
    return left;
}

static Claims waits_of(const AnalysisContext *context, bool are_named) {
    const WaitTable *waits = &context->trace->wait;
    uint32_t *utids = ARENA_ARRAY(context->arena, uint32_t, waits->table.count);
    for (uint32_t row = 0; row < waits->table.count; row++) {
        bool is_named = waits->stack_id[row] != NONE && !waits->estimated[row] && waits->kind[row] != CAUSE_ALLOC;
        utids[row] = !waits->awaited[row] && is_named == are_named ? waits->utid[row] : NONE;
    }
    return (Claims){waits->ts,
                    waits->dur,
                    groups_of(context->arena, utids, NULL, waits->table.count, context->trace->thread.table.count),
                    false,
                    TIME_WAITING,
                    CAUSE_NONE};
}

/* Code that a program generates as it runs, as for a Regex, is no warm-up. Samples tell who asked for it. */
static Claims compilations_of(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    const JitTable *jit = &trace->jit;
    uint32_t *utids = ARENA_ARRAY(context->arena, uint32_t, jit->table.count);
    for (uint32_t row = 0; row < jit->table.count; row++) {
        const char *method = trace_text(trace, jit->method[row]);
        bool is_generated =
            text_starts_with(method, "dynamicClass.") && !strstr(method, "Stub") && !strstr(method, "_STUB_");
        utids[row] = is_generated && trace->sample.table.count > 0 ? NONE : jit->utid[row];
    }
    return (Claims){
        jit->ts, jit->dur,     groups_of(context->arena, utids, NULL, jit->table.count, trace->thread.table.count),
        false,   TIME_WAITING, CAUSE_JIT};
}

static Claims readiness_of(const AnalysisContext *context) {
    const ThreadStateTable *states = &context->trace->thread_state;
    uint32_t *utids = ARENA_ARRAY(context->arena, uint32_t, states->table.count);
    for (uint32_t row = 0; row < states->table.count; row++)
        utids[row] = state_is_ready(states->state[row]) ? states->utid[row] : NONE;
    return (Claims){states->ts,
                    states->dur,
                    groups_of(context->arena, utids, NULL, states->table.count, context->trace->thread.table.count),
                    false,
                    TIME_READY,
                    CAUSE_NO_CORE};
}

/* Gives each group one time for each place. `indexes` finds those. */
static void span_times_add(SpanPath *path, Map *indexes, uint32_t span, uint32_t group, OperationTimeVec *times) {
    const SpanNodeTable *nodes = &path->trace->span_node;
    span_path_find(path, span);
    VEC_EACH(const SpanVisit, visit, path->visits) {
        uint32_t *index = map_at(indexes, group, pair_key(nodes->place[visit->span], nodes->role[visit->span]));
        if (*index == NONE) {
            *index = (uint32_t)times->count;
            *VEC_ADD(path->arena, times) = (OperationTime){group,
                                                           TIME_UNKNOWN,
                                                           CAUSE_NONE,
                                                           NONE,
                                                           NONE,
                                                           NONE,
                                                           .place = nodes->place[visit->span],
                                                           nodes->role[visit->span]};
        }
        times->at[*index].dur = MIN(times->at[*index].dur + MIN(visit->self_dur, TS_LIMIT), TS_LIMIT);
    }
}

OperationTimeVec operation_times(const AnalysisContext *context, Callees *callees, const uint32_t *groups) {
    const Trace *trace = context->trace;
    const OperationPartTable *parts = &trace->operation_part;
    Arena *arena = context->arena;
    OperationTimeVec times = {0};
    RunningSpanVec spans = {0};
    SpanPath path = {trace, arena};
    Map span_times = {arena};
    for (uint32_t part = 0; part < parts->table.count; part++) {
        Span span = {parts->start[part], parts->end[part]};
        uint32_t wait = parts->task_wait_id[part];
        if (groups[part] == NONE) continue;
        if (parts->span_id[part] != NONE)
            span_times_add(&path, &span_times, parts->span_id[part], groups[part], &times);
        else if (parts->thread_id[part] != NONE)
            *VEC_ADD(arena, &spans) = (RunningSpan){span, parts->thread_id[part], groups[part]};
        else
            *VEC_ADD(arena, &times) = (OperationTime){groups[part],
                                                      wait == NONE ? TIME_UNKNOWN : TIME_AWAITING,
                                                      wait == NONE ? CAUSE_NONE : task_wait_cause(trace, wait),
                                                      task_wait_site(trace, wait),
                                                      NONE,
                                                      wait,
                                                      span_dur(span),
                                                      .span = span};
    }
    if (spans.count == 0) return times;
    const GcPauseTable *pauses = &trace->gc_pause;
    const Claims all[] = {waits_of(context, true),
                          {pauses->ts, pauses->dur,
                           groups_of(arena, pauses->upid, NULL, pauses->table.count, trace->process.table.count), true,
                           TIME_WAITING, CAUSE_ALLOC},
                          compilations_of(context),
                          waits_of(context, false),
                          readiness_of(context)};
    for (size_t i = 0; i < COUNT_OF(all); i++) spans = claims_take(context, all[i], spans, &times);
    RunningPartVec running = running_split(context, callees, spans, NULL);
    VEC_EACH(const RunningPart, part, running) {
        if (part->dur > 0)
            *VEC_ADD(arena, &times) = (OperationTime){part->group, TIME_RUNNING, part->cause, part->stack,
                                                      NONE,        NONE,         part->dur,   part->samples};
    }
    return times;
}
