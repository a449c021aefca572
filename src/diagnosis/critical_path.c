#include "diagnosis/critical_path.h"

#include "base/intern.h"
#include "base/units.h"
#include "model/sched.h"
#include "model/stacks.h"

enum { MOST_DEPTH = 16 };

/* A stretch of the path on one thread, which is walked backwards. */
typedef struct Leg {
    uint32_t utid;
    int64_t start_ts;
    uint32_t wait;           /* in which the outer leg's thread waits for this one, or NONE */
    const struct Leg *outer; /* or NULL */
    int depth;
} Leg;

typedef struct {
    uint32_t utid, waiter_utid, waiter_stack;
} Runner;

typedef struct {
    const Trace *trace;
    Arena *arena;
    const Workload *workload;
    Callees *callees;
    CriticalPath path;
    Interner places, runners;
    RunningSpanVec running;
    uint32_t last_wait; /* that was counted */
    PathStepVec *steps; /* NULL unless they are wanted */
    LockHolders holders;
} Walker;

static inline int64_t state_end(const ThreadStateTable *states, uint32_t row) {
    return states->ts[row] + int_or(states->dur[row], 0);
}

/* Returns the place in `groups` after the key's last row that starts before a time. */
static uint32_t place_before(Groups groups, const int64_t *starts, uint32_t key, int64_t ts) {
    uint32_t low = groups.starts[key];
    for (uint32_t high = groups.starts[key + 1]; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (starts[groups.rows[middle]] < ts)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns the key's last row that starts before a time, or NONE. */
static uint32_t row_before(Groups groups, const int64_t *starts, uint32_t key, int64_t ts) {
    uint32_t place = place_before(groups, starts, key, ts);
    return place == groups.starts[key] ? NONE : groups.rows[place - 1];
}

static uint32_t state_before(const Walker *self, uint32_t utid, int64_t ts) {
    return row_before(self->workload->states, self->trace->thread_state.ts, utid, ts);
}

static Str slice_at(const Walker *self, uint32_t utid, int64_t ts) {
    enum { MOST_STEPS = 256 };
    const SliceTable *slices = &self->trace->slice;
    uint32_t row = row_before(self->workload->slices, slices->ts, utid, ts + 1);
    for (int i = 0; row != NONE && i < MOST_STEPS; i++, row = slices->parent_id[row])
        if (slices->ts[row] + slices->dur[row] > ts) return slices->name[row];
    return STR_NULL;
}

static inline void step_add(Walker *self, PathStep step) {
    if (self->steps && span_dur(step.span) > 0) *VEC_ADD(self->arena, self->steps) = step;
}

void wait_steps_add(LockHolders *holders, PathStep step, PathStepVec *steps) {
    ThreadSpanVec pieces = {0};
    holders_of_wait(holders, step.wait, step.span, holders->arena, &pieces);
    VEC_EACH(const ThreadSpan, piece, pieces) {
        step.span = piece->span, step.other_utid = piece->utid;
        *VEC_ADD(holders->arena, steps) = step;
    }
    arena_release(holders->arena, pieces.at);
}

static inline void wait_step_add(Walker *self, Span span, Activity activity, uint32_t wait, int depth) {
    const WaitTable *waits = &self->trace->wait;
    if (self->steps && span_dur(span) > 0)
        wait_steps_add(
            &self->holders,
            (PathStep){span, activity, waits->kind[wait], waits->utid[wait], NONE, wait, NONE, NONE, (uint32_t)depth},
            self->steps);
}

void path_holds_add(CriticalPath *path, LockHolders *holders, const PathCost *cost, uint32_t wait, Span part) {
    ThreadSpanVec *holds = VEC_AT(holders->arena, &path->holds, cost - path->costs.at);
    if (cost->place.cause == CAUSE_LOCK && wait != NONE) holders_of_wait(holders, wait, part, holders->arena, holds);
}

static PathCost *cost_add(Walker *self, PathPlace place, int64_t dur) {
    uint32_t index = intern_add(&self->places, (Bytes){(const uint8_t *)&place, sizeof place});
    PathCost *cost = VEC_AT(self->arena, &self->path.costs, index);
    cost->place = place;
    cost->dur += dur;
    return cost;
}

/* The nearest of the threads that wait for a leg which is in own code; else the nearest. */
static Runner runner_of(Walker *self, const Leg *leg, uint32_t utid) {
    const WaitTable *waits = &self->trace->wait;
    uint32_t wait = leg->wait;
    for (; leg->outer && callees_of(self->callees, waits->stack_id[leg->wait]).own == NONE; leg = leg->outer) continue;
    if (leg->outer) wait = leg->wait;
    return wait == NONE ? (Runner){utid, NONE, NONE} : (Runner){utid, waits->utid[wait], waits->stack_id[wait]};
}

static PathPlace place_of(Runner runner, Activity activity, Cause cause) {
    return (PathPlace){activity, cause, runner.utid, NONE, runner.waiter_utid, runner.waiter_stack, NONE};
}

static void running_add(Walker *self, const Leg *leg, uint32_t utid, Span span) {
    Runner runner = runner_of(self, leg, utid);
    step_add(self, path_step(span, ACTIVITY_RUNNING, CAUSE_CPU, utid));
    *VEC_ADD(self->arena, &self->running) =
        (RunningSpan){span, utid, intern_add(&self->runners, (Bytes){(const uint8_t *)&runner, sizeof runner})};
}

/* A service that waits for something which is not seen to work for it may just have nothing to do. */
static bool wait_is_idle(Walker *self, uint32_t wait) {
    const WaitTable *waits = &self->trace->wait;
    if (waits->kind[wait] != CAUSE_WAIT && waits->kind[wait] != CAUSE_SLEEP) return false;
    return wait_is_for_events(self->trace, wait) ||
           (!self->workload->is_whole &&
            (waits->kind[wait] == CAUSE_WAIT || callees_of(self->callees, waits->stack_id[wait]).own == NONE));
}

/* One of many short processes that own code waits for, which is blamed for starting it. Else NONE. */
static uint32_t brief_process_of(const Walker *self, uint32_t wait) {
    const Trace *trace = self->trace;
    uint32_t upid = thread_process(trace, trace->wait.blocker_utid[wait]);
    return upid != NONE && self->workload->brief_counts[upid] > 0 &&
                   upid != trace->thread.upid[trace->wait.utid[wait]] &&
                   callees_of(self->callees, trace->wait.stack_id[wait]).own != NONE
               ? upid
               : NONE;
}

/* `leg` is that of the thread that waits. */
static void wait_charge(Walker *self, const Leg *leg, uint32_t wait, Span span) {
    const WaitTable *waits = &self->trace->wait;
    if (span_dur(span) == 0) return;
    if (waits->for_snapshot[wait] == true) { /* the recorder's doing, and so no part of the run */
        self->path.dur -= span_dur(span);
        wait_step_add(self, span, ACTIVITY_WAITING, wait, 0);
        return;
    }
    /* A thread that sleeps as its process exits is woken to end, so what it waits for holds nothing up. */
    if (span_dur(span_clip(span, self->workload->exit_span)) > 0) {
        cost_add(self, place_of((Runner){leg->utid, NONE, NONE}, ACTIVITY_WAITING, CAUSE_WAIT), span_dur(span));
        step_add(self, path_step(span, ACTIVITY_WAITING, CAUSE_WAIT, leg->utid));
        return;
    }
    PathPlace place = place_of(runner_of(self, leg, leg->utid),
                               wait_is_idle(self, wait) ? ACTIVITY_IDLE : ACTIVITY_WAITING, waits->kind[wait]);
    place.stack = waits->stack_id[wait];
    place.call = waits->call[wait];
    place.object = waits->object[wait];
    if (place.cause == CAUSE_LOCK) place.other_utid = waits->blocker_utid[wait];
    if (place.stack == NONE) place.slice = slice_at(self, leg->utid, span.start_ts);
    PathCost *cost = cost_add(self, place, span_dur(span));
    wait_step_add(self, span, place.activity, wait, 0);
    uint32_t started = brief_process_of(self, wait);
    if (started != NONE)
        cost->started = self->trace->process.name[started], cost->starts = self->workload->brief_counts[started];
    cost->count += wait != self->last_wait;
    self->last_wait = wait;
    if (span_dur(span) > span_dur(cost->longest)) cost->longest = span;
    path_holds_add(&self->path, &self->holders, cost, wait, span);
}

/* For time that a leg's own thread does not explain. */
static void rest_charge(Walker *self, const Leg *leg, Span span) {
    if (leg->outer) {
        wait_charge(self, leg->outer, leg->wait, span);
    } else {
        cost_add(self, place_of((Runner){leg->utid, NONE, NONE}, ACTIVITY_UNKNOWN, CAUSE_NONE), span_dur(span));
        self->path.unknown_dur += span_dur(span);
        step_add(self, path_step(span, ACTIVITY_UNKNOWN, CAUSE_NONE, leg->utid));
    }
}

/* `holder` is NONE for a thread that was not recorded. A short time beside an idle core is just how long waking takes.
 */
static void no_core_charge(Walker *self, const Leg *leg, uint32_t holder, Span span, bool is_long) {
    if (span_dur(span) == 0) return;
    bool is_idle = thread_is_idle(self->trace, holder);
    PathPlace place =
        place_of((Runner){leg->utid, NONE, NONE}, is_idle && !is_long ? ACTIVITY_IDLE : ACTIVITY_READY, CAUSE_NO_CORE);
    place.other_utid = is_idle ? NONE : holder;
    PathCost *cost = cost_add(self, place, span_dur(span));
    step_add(self, (PathStep){span, ACTIVITY_READY, CAUSE_NO_CORE, leg->utid, place.other_utid, NONE, NONE, NONE});
    if (is_long) cost->parallel_dur += coverage_within(&self->workload->idle_cores, span);
    if (span_dur(span) > span_dur(cost->longest)) cost->longest = span;
}

/* Time in a queue behind the workload's own threads goes to what those did. `wait` is NONE if the thread is known to
 * have been ready, and else gets the rest. */
static void queue_walk(Walker *self, const Leg *leg, uint32_t state, uint32_t wait, Span span) {
    enum { LONG_NS = 20 * NS_PER_MS };
    const Trace *trace = self->trace;
    const Workload *workload = self->workload;
    uint16_t cpu = trace->thread_state.home_cpu[state];
    bool is_long = wait == NONE && trace->thread_state.dur[state] >= LONG_NS;
    uint32_t first = cpu < LIMIT_CORES ? workload->cores_slices.starts[cpu] : 0,
             place = cpu < LIMIT_CORES ? place_before(workload->cores_slices, trace->sched.ts, cpu, span.end_ts) : 0;
    while (span_dur(span) > 0) {
        uint32_t row = place > first ? workload->cores_slices.rows[--place] : NONE,
                 holder = row == NONE ? NONE : trace->sched.utid[row];
        Span held = row == NONE ? (Span){0} : span_clip(span_from(trace->sched.ts[row], trace->sched.dur[row]), span);
        if (span_dur(held) == 0) held = (Span){span.start_ts, span.start_ts}, holder = NONE;
        bool is_own = holder != NONE && workload->is_member[trace->thread.upid[holder]] &&
                      trace->process.pid[trace->thread.upid[holder]] != NULL_INT &&
                      !(is_long && coverage_within(&workload->idle_cores, held) > 0);
        if (is_own) running_add(self, leg, holder, held);
        if (wait != NONE) {
            wait_charge(self, leg, wait, (Span){is_own ? held.end_ts : held.start_ts, span.end_ts});
        } else {
            no_core_charge(self, leg, NONE, (Span){held.end_ts, span.end_ts}, is_long);
            if (!is_own) no_core_charge(self, leg, holder, held, is_long);
        }
        span.end_ts = held.start_ts;
    }
}

static bool leg_has_thread(const Leg *leg, uint32_t utid) {
    while (leg && leg->utid != utid) leg = leg->outer;
    return leg;
}

/* A blocker that was busy since before the wait was the one that was late, if the waiter had time to spare. Each moment
 * that the waiter rests pays for three in which it works. Returns how far back to follow the blocker. */
static int64_t blocker_start(const Walker *self, const Leg *leg, uint32_t wait) {
    enum { WORK_FOR_REST = 3 };
    const Workload *workload = self->workload;
    const ThreadStateTable *states = &self->trace->thread_state;
    const WaitTable *waits = &self->trace->wait;
    int64_t ts = waits->ts[wait], credit = MIN(waits->dur[wait], INT64_MAX / 16) * WORK_FOR_REST;
    uint32_t busy = state_before(self, waits->blocker_utid[wait], ts), first = workload->states.starts[leg->utid];
    if (busy == NONE || state_end(states, busy) < ts) return MAX(ts, leg->start_ts);
    int64_t least_ts = MAX(workload->busy_since[busy], leg->start_ts);
    for (uint32_t place = place_before(workload->states, states->ts, leg->utid, ts);
         place > first && ts > least_ts && credit > 0; place--) {
        uint32_t row = workload->states.rows[place - 1];
        int64_t dur = ts - MAX(states->ts[row], least_ts);
        bool rests = workload->busy_since[row] == state_end(states, row);
        ts -= rests ? dur : MIN(dur, credit);
        credit = rests ? MIN(credit + MIN(dur, INT64_MAX / 16) * WORK_FOR_REST, INT64_MAX / 2) : credit - dur;
    }
    return MAX(ts, leg->start_ts);
}

/* Returns the sleep beside this one, before or after it, if the two are of one loop that does little else. */
static uint32_t sleep_beside(const Walker *self, uint32_t wait, int step) {
    const Trace *trace = self->trace;
    const WaitTable *waits = &trace->wait;
    Groups states = self->workload->states;
    uint32_t utid = waits->utid[wait];
    for (uint32_t place = place_before(states, trace->thread_state.ts, utid, waits->ts[wait] + 1) - 1 + (uint32_t)step;
         place - states.starts[utid] < states.starts[utid + 1] - states.starts[utid]; place += (uint32_t)step) {
        uint32_t other = self->workload->waits[states.rows[place]];
        if (other == NONE || waits->dur[other] < waits->dur[wait] / 8) continue;
        int64_t gap = step > 0 ? waits->ts[other] - waits->ts[wait] - waits->dur[wait]
                               : waits->ts[wait] - waits->ts[other] - waits->dur[other];
        return waits->kind[other] == CAUSE_SLEEP && gap < waits->dur[wait] / 2 &&
                       stack_merged(&trace->stack, waits->stack_id[other]) ==
                           stack_merged(&trace->stack, waits->stack_id[wait])
                   ? other
                   : NONE;
    }
    return NONE;
}

/* Since when a thread has had work, without a wait for more of at least some length. */
static int64_t work_start(const Walker *self, Finish finish, int64_t least_ts, int64_t long_dur) {
    const Workload *workload = self->workload;
    const ThreadStateTable *states = &self->trace->thread_state;
    int64_t ts = finish.ts;
    for (uint32_t place = place_before(workload->states, states->ts, finish.utid, ts);
         place > workload->states.starts[finish.utid] && ts > least_ts; place--) {
        uint32_t row = workload->states.rows[place - 1], wait = workload->waits[row];
        if (wait != NONE && self->trace->wait.kind[wait] == CAUSE_WAIT && states->dur[row] >= long_dur) break;
        ts = states->ts[row];
    }
    return MAX(ts, least_ts);
}

/* A loop of sleeps polls for a worker if that was at work through several of them, and finished during the last.
 * A brief stop, as by a runtime's sampler, is no finish. Returns the worker and that stretch of its time, or an empty
 * one. */
static ThreadSpan polled_find(const Walker *self, const Leg *leg, uint32_t wait) {
    enum { MOST_TRIED = 16 };
    const WaitTable *waits = &self->trace->wait;
    const Workload *workload = self->workload;
    uint32_t before = sleep_beside(self, wait, 1) == NONE ? sleep_beside(self, wait, -1) : NONE, first = before;
    if (before == NONE) return (ThreadSpan){0};
    size_t after = 0;
    for (size_t high = workload->finishes.count; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (workload->finishes.at[middle].ts <= waits->ts[wait] + waits->dur[wait])
            after = middle + 1;
        else
            high = middle;
    }
    for (size_t i = after; i-- > after - MIN(after, MOST_TRIED) && workload->finishes.at[i].ts >= waits->ts[wait];) {
        Finish finish = workload->finishes.at[i];
        int64_t least_rest_dur = MIN(waits->dur[wait] / 8, waits->ts[wait] + waits->dur[wait] - finish.ts);
        if (leg_has_thread(leg, finish.utid) || finish.rest_dur < least_rest_dur ||
            work_start(self, finish, waits->ts[before], waits->dur[before] / 4) > waits->ts[before])
            continue;
        for (uint32_t earlier; (earlier = sleep_beside(self, first, -1)) != NONE && waits->ts[first] > leg->start_ts;)
            first = earlier;
        return (ThreadSpan){
            {work_start(self, finish, MAX(waits->ts[first], leg->start_ts), waits->dur[before]), finish.ts},
            finish.utid};
    }
    return (ThreadSpan){0};
}

static int64_t leg_walk(Walker *self, const Leg *leg, int64_t ts);

/* Whether a wait is explained by what its blocker did. A lock is blamed itself, and its holder is evidence. */
static bool wait_is_followed(const Walker *self, const Leg *leg, uint32_t wait) {
    const Trace *trace = self->trace;
    uint32_t blocker = trace->wait.blocker_utid[wait];
    if (trace->wait.kind[wait] != CAUSE_WAIT || blocker == NONE || leg->depth == MOST_DEPTH ||
        brief_process_of(self, wait) != NONE)
        return false;
    return self->workload->is_whole ||
           (self->workload->is_member[trace->thread.upid[blocker]] && !wait_is_for_events(trace, wait));
}

/* Returns the time that it has come back to. */
static int64_t wait_walk(Walker *self, const Leg *leg, uint32_t state, Span span) { // NOLINT(misc-no-recursion)
    const Trace *trace = self->trace;
    const ThreadStateTable *states = &trace->thread_state;
    uint32_t wait = self->workload->waits[state], blocker = trace->wait.blocker_utid[wait];
    ThreadSpan polled = trace->wait.kind[wait] == CAUSE_SLEEP && leg->depth < MOST_DEPTH ? polled_find(self, leg, wait)
                                                                                         : (ThreadSpan){0};
    if (span_dur(polled.span) > 0 && polled.span.start_ts < span.start_ts) {
        int64_t ts = MAX(MIN(polled.span.end_ts, span.end_ts), span.start_ts);
        wait_charge(self, leg, wait, (Span){ts, span.end_ts});
        return leg_walk(self, &(Leg){polled.utid, polled.span.start_ts, wait, leg, leg->depth + 1}, ts);
    }
    bool is_followed = wait_is_followed(self, leg, wait);
    if (is_followed && !leg_has_thread(leg, blocker)) {
        uint32_t last = state_before(self, blocker, span.end_ts);
        int64_t ts = last == NONE                          ? span.start_ts
                     : self->workload->waits[last] != NONE ? states->ts[last]
                                                           : state_end(states, last);
        bool is_cut = span.end_ts < state_end(states, state); /* so that what ended it came too late to matter */
        if (is_cut || ts > span.end_ts) ts = span.end_ts;
        ts = MAX(ts, span.start_ts); /* from when the blocker was done, the waiter queued for a core */
        queue_walk(self, leg, state, wait, (Span){ts, span.end_ts});
        return leg_walk(
            self, &(Leg){blocker, is_cut ? span.start_ts : blocker_start(self, leg, wait), wait, leg, leg->depth + 1},
            ts);
    }
    bool tells_less = trace->wait.kind[wait] == CAUSE_WAIT && trace->wait.stack_id[wait] == NONE;
    if (leg->outer && (is_followed || tells_less))
        rest_charge(self, leg, span);
    else
        wait_charge(self, leg, wait, span);
    return span.start_ts;
}

/* The depth is bounded. Returns the leg's start. */
static int64_t leg_walk(Walker *self, const Leg *leg, int64_t ts) { // NOLINT(misc-no-recursion)
    const ThreadStateTable *states = &self->trace->thread_state;
    Groups groups = self->workload->states;
    uint32_t first = groups.starts[leg->utid], place = place_before(groups, states->ts, leg->utid, ts);
    if (leg->outer && self->steps)
        wait_step_add(self, (Span){MAX(leg->start_ts, self->trace->wait.ts[leg->wait]), ts}, ACTIVITY_WAITING,
                      leg->wait, leg->depth);
    while (ts > leg->start_ts) {
        while (place > first && states->ts[groups.rows[place - 1]] >= ts) place--;
        uint32_t state = place == first ? NONE : groups.rows[place - 1];
        bool is_covered = state != NONE && state_end(states, state) >= ts;
        Span span = {state == NONE ? leg->start_ts
                                   : MAX(is_covered ? states->ts[state] : state_end(states, state), leg->start_ts),
                     ts};
        if (!is_covered)
            rest_charge(self, leg, span);
        else if (states->state[state] == STATE_RUNNING)
            running_add(self, leg, leg->utid, span);
        else if (state_is_ready(states->state[state]))
            queue_walk(self, leg, state, NONE, span);
        else
            span.start_ts = wait_walk(self, leg, state, span);
        ts = span.start_ts;
    }
    return ts;
}

/* The workload's thread may be gone before its process is. */
static void span_walk(Walker *self, ThreadSpan own) {
    const Workload *workload = self->workload;
    Span last = own.utid == workload->utid ? span_clip(workload->exit_span, own.span) : (Span){0};
    if (span_dur(last) > 0)
        own.span.end_ts = leg_walk(self, &(Leg){workload->exit_utid, last.start_ts, NONE}, own.span.end_ts);
    leg_walk(self, &(Leg){own.utid, own.span.start_ts, NONE}, own.span.end_ts);
}

static Runner runner_at(const Walker *self, uint32_t group) {
    Runner runner;
    memcpy(&runner, self->runners.items.at[group].at, sizeof runner);
    return runner;
}

/* Time that has no samples is told by its slices, which are looked up at even steps. */
static void slices_charge(Walker *self, const bool *lacks_samples) {
    enum { STEPS = 4096 };
    int64_t step = self->path.dur / STEPS + 1;
    VEC_EACH(const RunningSpan, running, self->running) {
        PathPlace place = place_of(runner_at(self, running->group), ACTIVITY_RUNNING, CAUSE_CPU);
        for (Span rest = running->span; lacks_samples[running->group] && span_dur(rest) > 0;) {
            Span piece = {rest.start_ts, rest.start_ts + MIN(step, span_dur(rest))};
            place.slice = slice_at(self, running->utid, piece.start_ts + span_dur(piece) / 2);
            cost_add(self, place, span_dur(piece))->parallel_dur += coverage_within(&self->workload->parallel, piece);
            rest.start_ts = piece.end_ts;
        }
    }
}

CriticalPath critical_path_find(const AnalysisContext *context, const Workload *workload, Callees *callees,
                                ThreadSpanVec spans) {
    Arena *arena = context->arena;
    Walker self = {context->trace,    arena,   workload,          callees,
                   .places = {arena}, {arena}, .last_wait = NONE, .holders = {context->trace, arena}};
    VEC_EACH(const ThreadSpan, own, spans) {
        span_walk(&self, *own);
        self.path.dur += span_dur(own->span);
    }
    RunningPartVec parts = running_split(context, callees, self.running, &workload->parallel);
    bool *lacks_samples = ARENA_ARRAY(arena, bool, self.runners.items.count),
         *has_samples = ARENA_ARRAY(arena, bool, self.runners.items.count);
    VEC_EACH(const RunningPart, part, parts) has_samples[part->group] |= part->samples > 0;
    VEC_EACH(const RunningPart, part, parts) {
        if ((lacks_samples[part->group] = !has_samples[part->group]) || part->dur == 0) continue;
        PathPlace place = place_of(runner_at(&self, part->group), ACTIVITY_RUNNING, part->cause);
        place.stack = part->stack;
        PathCost *cost = cost_add(&self, place, part->dur);
        cost->count += part->samples;
        cost->parallel_dur += part->covered_dur;
    }
    slices_charge(&self, lacks_samples);
    return self.path;
}

PathStepVec critical_path_steps(const AnalysisContext *context, const Workload *workload, Callees *callees,
                                ThreadSpan whole) {
    Arena *arena = context->arena;
    PathStepVec steps = {0};
    Walker self = {context->trace,         arena,   workload,          callees,
                   .places = {arena},      {arena}, .last_wait = NONE, &steps,
                   {context->trace, arena}};
    span_walk(&self, whole);
    return steps;
}
