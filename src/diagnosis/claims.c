#include "diagnosis/claims.h"

#include "base/number.h"
#include "base/units.h"
#include "model/stacks.h"

struct ClaimJudge {
    const AnalysisContext *context;
    const Workload *workload;
    Callees *callees;
    IntVec join_starts, join_ends; /* when the main thread waits for other threads */
    Map sleepers;                  /* by stack: the one thread that sleeps there, or SEVERAL */
    uint8_t *recorders_plus_1;     /* by stack */
    VEC(uint8_t) claims;
    bool is_server; /* some thread waits for events */
};

enum { SEVERAL = INT32_MAX };

static bool time_is_join(const SampledTime *time) {
    return time->cause == CAUSE_WAIT && time->call <= JAVA_CALL_FUTURE;
}

static uint32_t site_of(ClaimJudge *self, const SampledTime *time) {
    return stack_merged(&self->context->trace->stack, callees_of(self->callees, time->stack).own);
}

ClaimJudge *claim_judge_new(const AnalysisContext *context, const Workload *workload, Callees *callees) {
    const Trace *trace = context->trace;
    Arena *arena = context->arena;
    ClaimJudge *self = ARENA_NEW(arena, ClaimJudge);
    *self = (ClaimJudge){context, workload, callees, .sleepers.arena = arena,
                         .recorders_plus_1 = ARENA_ARRAY(arena, uint8_t, trace->stack.table.count)};
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++) {
        if (trace->thread.upid[utid] != workload->upid) continue;
        bool is_main = thread_has_role(trace, utid, "main") && self->join_ends.count == 0;
        VEC_EACH(const SampledTime, time, workload->sampled->of_threads[utid]) {
            if (is_main && time_is_join(time))
                *VEC_ADD(arena, &self->join_starts) = time->span.start_ts,
                                *VEC_ADD(arena, &self->join_ends) = time->span.end_ts;
            self->is_server |= time->call == JAVA_CALL_EVENTS;
            if (time->cause != CAUSE_SLEEP) continue;
            uint32_t *sleeper = map_at(&self->sleepers, 0, site_of(self, time));
            *sleeper = *sleeper == NONE || *sleeper == utid ? utid : SEVERAL;
        }
    }
    return self;
}

static bool stack_is_recorders(ClaimJudge *self, uint32_t stack) {
    if (stack == NONE || callees_of(self->callees, stack).own != NONE) return false;
    if (!self->recorders_plus_1[stack])
        self->recorders_plus_1[stack] = 1 + java_stack_is_recorders(self->context->trace, stack);
    return self->recorders_plus_1[stack] - 1;
}

/* A thread that does nothing but sleep, and is the only one to sleep there, is a heartbeat or a timer. */
static bool thread_mostly_sleeps(SampledTimeVec times) {
    int64_t sleep_dur = 0, other_dur = 0;
    VEC_EACH(const SampledTime, time, times)
        *(time->cause == CAUSE_SLEEP ? &sleep_dur : &other_dur) += span_dur(time->span);
    return other_dur < sleep_dur / 9;
}

/* In a process that accepts connections, a long read from a port of the kind that clients get waits for a request. */
static bool read_awaits_client(const ClaimJudge *self, const SampledTime *time) {
    enum { LEAST_CLIENT_PORT = 32768 };
    const Trace *trace = self->context->trace;
    if (!self->is_server || time->call != JAVA_CALL_SOCKET || time->wait == NONE ||
        span_dur(time->span) < NS_PER_SECOND)
        return false;
    const char *colon = strrchr(trace_text(trace, trace->wait.object[time->wait]), ':');
    return colon && parse_scaled(bytes_of(colon + 1), 0) >= LEAST_CLIENT_PORT;
}

/* For all but sleeps. One read that takes half of the run is of a thread that waits to be told something. */
static Claim claim_of(ClaimJudge *self, const SampledTime *time, bool is_main) {
    Claim work = is_main ? CLAIM_MAIN_WORK : CLAIM_WORK;
    bool is_own = callees_of(self->callees, time->stack).own != NONE;
    if (stack_is_recorders(self, time->stack)) return CLAIM_NONE;
    if (time->is_open)
        return !is_own || time->call != JAVA_CALL_SOCKET ? CLAIM_IDLE : is_main ? CLAIM_MAIN_READ : CLAIM_READ;
    if (time->is_running) return work;
    if (time->cause == CAUSE_ALLOC) return CLAIM_STALL;
    if (time->cause != CAUSE_WAIT) return work;
    if (!is_own || time->call == JAVA_CALL_EVENTS) return CLAIM_IDLE;
    if (!is_main && read_awaits_client(self, time)) return CLAIM_IDLE;
    if (time->call >= JAVA_CALL_SOCKET)
        return is_main || span_dur(time->span) < run_dur_of(self->context, self->workload->upid) / 2 ? work
                                                                                                     : CLAIM_READ;
    if (is_main) return time->call == JAVA_CALL_READ ? CLAIM_MAIN_READ : CLAIM_NONE;
    return time->call == JAVA_CALL_FUTURE ? CLAIM_AWAITED : CLAIM_IDLE;
}

/* The main thread waits for a thread that is last seen just before the wait ends. Returns the start of that wait, or
 * INT64_MAX if this time, which is followed by one at `next_ts`, is no such last one. */
static int64_t join_start(const ClaimJudge *self, Span span, int64_t next_ts) {
    enum { WAKING_NS = 10 * NS_PER_MS };
    size_t join = sort_lower_bound(self->join_ends.at, self->join_ends.count, span.end_ts);
    return join < self->join_ends.count && self->join_ends.at[join] - span.end_ts <= WAKING_NS &&
                   next_ts >= self->join_ends.at[join]
               ? self->join_starts.at[join]
               : INT64_MAX;
}

const uint8_t *claims_of_thread(ClaimJudge *self, uint32_t utid) {
    const Trace *trace = self->context->trace;
    SampledTimeVec times = self->workload->sampled->of_threads[utid];
    bool is_main = thread_has_role(trace, utid, "main") || self->context->scope.names_threads, has_work = false,
         is_timer = thread_mostly_sleeps(times),
         is_helper = !is_main && pattern_matches("gc,jit,finalizer", trace_text(trace, trace->thread.role[utid]));
    VEC_RESERVE(self->context->arena, &self->claims, times.count);
    uint8_t *claims = self->claims.at;
    int64_t awaited_ts = INT64_MAX, next_ts = INT64_MAX;
    for (size_t i = times.count; i-- > 0;) {
        const SampledTime *time = &times.at[i];
        Claim claim = CLAIM_IDLE;
        if (time->cause != CAUSE_SLEEP) {
            claim = claim_of(self, time, is_main);
        } else if (site_of(self, time) != NONE) {
            awaited_ts = MIN(awaited_ts, join_start(self, time->span, next_ts));
            next_ts = time->span.start_ts;
            claim = is_main                                                                    ? CLAIM_MAIN_SLEEP
                    : !is_timer || map_get(&self->sleepers, 0, site_of(self, time)) == SEVERAL ? CLAIM_WORK
                    : time->span.end_ts > awaited_ts                                           ? CLAIM_AWAITED
                                                                                               : CLAIM_IDLE;
        }
        claims[i] = (uint8_t)(is_helper ? CLAIM_NONE : claim);
        has_work |= claim <= CLAIM_WORK;
    }
    for (size_t i = 0; i < times.count && !is_main && (!has_work || is_timer); i++)
        if (claims[i] == CLAIM_IDLE) claims[i] = CLAIM_NONE;
    return claims;
}
