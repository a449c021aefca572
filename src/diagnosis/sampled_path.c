#include "diagnosis/sampled_path.h"

#include "analysis/dotnet/allocation_stats.h"
#include "base/intern.h"
#include "diagnosis/claims.h"
#include "model/java.h"

Workload sampled_workload_find(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    Workload self = {NONE, NONE, .sampled = sampled_times(context)};
    if (!self.sampled) return self;
    int64_t *durs = ARENA_ARRAY(context->arena, int64_t, trace->process.table.count), most_dur = 0;
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++) {
        uint32_t upid = trace->thread.upid[utid];
        int64_t dur = 0;
        if (!scope_has_thread(&context->scope, utid)) continue;
        VEC_EACH(const SampledTime, time, self.sampled->of_threads[utid]) {
            int64_t part = span_dur(span_clip(time->span, scope_span(trace)));
            dur += time->is_running || time->cause == CAUSE_LOCK || time->call == JAVA_CALL_SOCKET ? part : part / 1000;
        }
        durs[upid] = MIN(durs[upid] + MIN(dur, TS_LIMIT), TS_LIMIT);
        if (dur > 0 && (self.upid == NONE || durs[upid] > durs[self.upid])) self.upid = upid, most_dur = 0;
        if (upid == self.upid && dur > most_dur) self.utid = utid, most_dur = dur;
    }
    if (self.upid == NONE || span_dur(self.span = scope_process_span(trace, self.upid)) == 0)
        return (Workload){NONE, NONE};
    self.is_member = ARENA_ARRAY(context->arena, bool, trace->process.table.count);
    self.member_count = self.is_member[self.upid] = true;
    return self;
}

typedef struct {
    const AnalysisContext *context;
    CriticalPath path;
    Interner places;
    LockHolders holders;
} PathBuilder;

static PathCost *cost_add(PathBuilder *self, PathPlace place, int64_t dur) {
    uint32_t index = intern_add(&self->places, (Bytes){(const uint8_t *)&place, sizeof place});
    PathCost *cost = VEC_AT(self->context->arena, &self->path.costs, index);
    cost->place = place;
    cost->dur += dur;
    return cost;
}

static Activity activity_of(const SampledTime *time) { return time->is_running ? ACTIVITY_RUNNING : ACTIVITY_WAITING; }

static void time_charge(PathBuilder *self, const SampledTime *time, Activity activity, Span span, int64_t dur) {
    enum { MOST_HOLDS = 10000 }; /* of one cost, which are enough to tell what the holders do */
    const WaitTable *waits = &self->context->trace->wait;
    PathPlace place = {
        activity, activity == ACTIVITY_IDLE ? CAUSE_WAIT : time->cause, time->utid, time->stack, NONE, NONE, NONE};
    if (time->wait != NONE) place.call = waits->call[time->wait], place.object = waits->object[time->wait];
    if (time->wait != NONE && time->cause == CAUSE_LOCK) place.other_utid = waits->blocker_utid[time->wait];
    PathCost *cost = cost_add(self, place, dur);
    cost->count += time->is_running ? time->is_sample : time->wait != NONE;
    if (time->wait == NONE && !time->is_running) cost->uncounted_dur += dur;
    if (time->wait == NONE) return;
    cost->threads_dur = MIN(cost->threads_dur + MIN(span_dur(span), TS_LIMIT), TS_LIMIT);
    if (span_dur(span) > span_dur(cost->longest)) cost->longest = span;
    if (time->cause == CAUSE_LOCK && cost->count <= MOST_HOLDS)
        path_holds_add(&self->path, &self->holders, cost, time->wait, span);
}

/* The pauses go to the allocations that bring them on, by their bytes. */
static void pauses_charge(PathBuilder *self, const Workload *workload, int64_t dur) {
    if (dur <= 0) return;
    AnalysisContext all = context_for_all_threads(self->context), process = context_for_process(&all, workload->upid);
    const AllocationTable *allocations = &all.trace->allocation;
    Tally stacks = allocations_by_stack(&process);
    int64_t left_dur = dur;
    TALLY_EACH(group, stacks) {
        int64_t part = MIN((int64_t)((double)dur * ratio_of(group->sum, stacks.sum)), left_dur);
        if (part > 0)
            cost_add(self,
                     (PathPlace){ACTIVITY_WAITING, CAUSE_ALLOC, allocations->utid[group->max_row], key_high(group->key),
                                 NONE, NONE, NONE},
                     part);
        left_dur -= MAX(part, 0);
    }
    if (stacks.sum <= 0)
        cost_add(self, (PathPlace){ACTIVITY_WAITING, CAUSE_ALLOC, workload->utid, NONE, NONE, NONE, NONE}, left_dur);
    else
        self->path.costs.at[self->path.costs.count - 1].dur += left_dur;
}

typedef struct {
    int64_t ts;
    uint32_t index; /* of its claimant */
    uint8_t claim;
    bool is_end;
} Edge;

typedef struct {
    const SampledTime *time; /* NULL for a pause */
    double dur;
} Claimant;

typedef struct {
    VEC(Edge) edges;
    VEC(Claimant) claimants;
} Contest;

static void claimant_add(Arena *arena, Contest *contest, const SampledTime *time, Span span, Claim claim) {
    if (claim == CLAIM_NONE || span_dur(span) == 0) return;
    uint32_t index = (uint32_t)contest->claimants.count;
    *VEC_ADD(arena, &contest->claimants) = (Claimant){time};
    *VEC_ADD(arena, &contest->edges) = (Edge){span.start_ts, index, (uint8_t)claim};
    *VEC_ADD(arena, &contest->edges) = (Edge){span.end_ts, index, (uint8_t)claim, true};
}

/* Each kind of claim has a clock, which runs while none is better, and the slower the more threads share it. */
static void contest_decide(Contest *contest, uint8_t *claims) {
    double clocks[CLAIM_COUNT] = {0};
    uint32_t counts[CLAIM_COUNT] = {0}, present = 0;
    int64_t ts = 0;
    VEC_EACH(const Edge, edge, contest->edges) {
        if (present) clocks[__builtin_ctz(present)] += (double)(edge->ts - ts) / counts[__builtin_ctz(present)];
        ts = edge->ts;
        contest->claimants.at[edge->index].dur += edge->is_end ? clocks[edge->claim] : -clocks[edge->claim];
        counts[edge->claim] += edge->is_end ? UINT32_MAX : 1;
        present = (present & ~(1u << edge->claim)) | (unsigned)(counts[edge->claim] > 0) << edge->claim;
        claims[edge->index] = edge->claim;
    }
}

CriticalPath sampled_path_find(const AnalysisContext *context, const Workload *workload, Callees *callees) {
    const Trace *trace = context->trace;
    Arena *scratch = arena_new(context->arena);
    ClaimJudge *judge = claim_judge_new(context, workload, callees);
    Contest contest = {0};
    const Coverage *pauses = &workload->sampled->pauses[workload->upid];
    for (size_t i = 0; i < pauses->starts.count; i++)
        claimant_add(scratch, &contest, NULL,
                     span_clip((Span){pauses->starts.at[i], pauses->ends.at[i]}, workload->span), CLAIM_PAUSE);
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++) {
        if (trace->thread.upid[utid] != workload->upid || !scope_has_thread(&context->scope, utid)) continue;
        SampledTimeVec times = workload->sampled->of_threads[utid];
        const uint8_t *claims = claims_of_thread(judge, utid);
        for (size_t i = 0; i < times.count; i++)
            claimant_add(scratch, &contest, &times.at[i], span_clip(times.at[i].span, workload->span), claims[i]);
    }
    sort_records_on(scratch, trace->jobs, contest.edges.at, contest.edges.count, sizeof(Edge));
    uint8_t *claims = ARENA_ARRAY(scratch, uint8_t, contest.claimants.count);
    contest_decide(&contest, claims);
    PathBuilder self = {
        context, {.dur = span_dur(workload->span), .is_sampled = true}, {context->arena}, {trace, context->arena}};
    int64_t left_dur = self.path.dur, paused_dur = 0;
    for (size_t i = 0; i < contest.claimants.count; i++) {
        const SampledTime *time = contest.claimants.at[i].time;
        int64_t dur = MIN((int64_t)fmin(contest.claimants.at[i].dur + 0.5, (double)TS_LIMIT), left_dur);
        if (dur <= 0) continue;
        left_dur -= dur;
        if (time)
            time_charge(&self, time, claims[i] == CLAIM_IDLE ? ACTIVITY_IDLE : activity_of(time),
                        span_clip(time->span, workload->span), dur);
        else
            paused_dur += dur;
    }
    pauses_charge(&self, workload, paused_dur);
    self.path.unknown_dur = left_dur;
    arena_free(scratch);
    return self.path;
}

/* The first times of a thread that meet a span. */
static SampledTimeVec times_within(const Workload *workload, ThreadSpan own, size_t most) {
    SampledTimeVec all = workload->sampled->of_threads[own.utid];
    size_t first = 0, end;
    for (size_t high = all.count; first < high;) {
        size_t middle = first + (high - first) / 2;
        if (all.at[middle].span.end_ts <= own.span.start_ts)
            first = middle + 1;
        else
            high = middle;
    }
    for (end = first; end < all.count && end - first < most && all.at[end].span.start_ts < own.span.end_ts;) end++;
    return (SampledTimeVec){end > first ? all.at + first : NULL, end - first};
}

CriticalPath sampled_path_of_threads(const AnalysisContext *context, const Workload *workload, ThreadSpanVec spans) {
    enum { MOST_TIMES = 256 }; /* of one span, so that long ones that overlap do not cost their square */
    PathBuilder self = {context, {.is_sampled = true}, {context->arena}, {context->trace, context->arena}};
    VEC_EACH(const ThreadSpan, own, spans) {
        SampledTimeVec times = times_within(workload, *own, MOST_TIMES);
        self.path.dur += span_dur(own->span);
        VEC_EACH(const SampledTime, time, times) {
            Span part = span_clip(time->span, own->span);
            time_charge(&self, time, activity_of(time), part, span_dur(part));
        }
    }
    return self.path;
}

PathStepVec sampled_path_steps(const AnalysisContext *context, const Workload *workload, ThreadSpan whole) {
    PathStepVec steps = {0};
    SampledTimeVec times = times_within(workload, whole, SIZE_MAX);
    for (size_t i = 0; i <= times.count; i++) {
        Span span = i < times.count ? span_clip(times.at[i].span, whole.span)
                                    : (Span){whole.span.end_ts, whole.span.end_ts},
             gap = {whole.span.start_ts, span.start_ts};
        if (span_dur(gap) > 0)
            *VEC_ADD(context->arena, &steps) = path_step(gap, ACTIVITY_UNKNOWN, CAUSE_NONE, whole.utid);
        whole.span.start_ts = span.end_ts;
        if (i == times.count) break;
        PathStep step = path_step(span, activity_of(&times.at[i]),
                                  times.at[i].is_running ? CAUSE_CPU : times.at[i].cause, whole.utid),
                 *last = steps.count ? &steps.at[steps.count - 1] : NULL;
        if ((step.wait = times.at[i].wait) != NONE) step.other_utid = context->trace->wait.blocker_utid[step.wait];
        if (last && last->activity == step.activity && last->cause == step.cause && last->wait == step.wait)
            last->span.end_ts = span.end_ts;
        else
            *VEC_ADD(context->arena, &steps) = step;
    }
    return steps;
}
