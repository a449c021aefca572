/* Fills the table `wait`: a row for each sleep of a thread, with all that the trace tells of it. */
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/dotnet/snapshot_collections.h"
#include "analysis/requests/async_stacks.h"
#include "analysis/requests/request_waits.h"
#include "analysis/waits/blockers.h"
#include "analysis/waits/callees.h"
#include "base/sort.h"
#include "base/units.h"

/* A thread leaves its core this soon after the event that tells why. */
enum { SWITCH_NS = 50 * NS_PER_US };

typedef struct {
    Trace *trace;
    WaitTable *waits;
    Arena *arena;
    Callees callees;
    Groups by_thread;
    IntVec resume_ts;  /* by wait: when its thread ran again */
    uint32_t *samples; /* by wait: the row of `wait_sample` that describes it, or NONE */
    bool has_wakers;
    Map lock_names; /* by address */
} WaitBuilder;

static uint32_t row_add(WaitBuilder *self, uint32_t utid, int64_t ts, int64_t dur, Cause kind) {
    WaitTable *waits = self->waits;
    uint32_t row = wait_add(waits);
    waits->ts[row] = ts;
    waits->dur[row] = waits->self_dur[row] = dur;
    waits->utid[row] = utid;
    waits->kind[row] = (uint8_t)kind;
    waits->estimated[row] = waits->awaited[row] = false;
    *VEC_ADD(self->arena, &self->resume_ts) = ts + int_or(dur, 0);
    return row;
}

static void sleeps_add(WaitBuilder *self) {
    const ThreadStateTable *states = &self->trace->thread_state;
    WaitTable *waits = self->waits;
    uint32_t *open_plus_1 = ARENA_ARRAY(self->arena, uint32_t, self->trace->thread.table.count);
    for (uint32_t state = 0; state < states->table.count; state++) {
        uint32_t utid = states->utid[state], row = open_plus_1[utid] - 1;
        if (states->state[state] >= STATE_ASLEEP) {
            open_plus_1[utid] = 0;
            if (states->dur[state] == NULL_INT) continue;
            CallMeaning call = callees_call(&self->callees, states->wait_reason[state]);
            Cause usual = states->state[state] == STATE_BLOCKED ? CAUSE_IO : CAUSE_WAIT;
            row = row_add(self, utid, states->ts[state], states->dur[state],
                          call.cause == CAUSE_NONE || call.only_running ? usual : call.cause);
            waits->call[row] = states->wait_reason[state];
            waits->state_id[row] = state;
            open_plus_1[utid] = row + 1;
        } else if (row != NONE && states->state[state] == STATE_RUNNING) {
            self->resume_ts.at[row] = states->ts[state];
            open_plus_1[utid] = 0;
        } else if (row != NONE && states->waker_utid[state] != NONE) {
            waits->blocker_utid[row] = states->waker_utid[state];
            self->has_wakers = true;
        }
    }
}

/* Returns the place in `by_thread` of a thread's first wait that starts after a time. */
static uint32_t place_after(const WaitBuilder *self, uint32_t utid, int64_t ts) {
    uint32_t low = self->by_thread.starts[utid];
    for (uint32_t high = self->by_thread.starts[utid + 1]; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (self->waits->ts[self->by_thread.rows[middle]] <= ts)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The thread's last wait that starts no later than a time, or NONE. */
static uint32_t wait_before(const WaitBuilder *self, uint32_t utid, int64_t ts) {
    uint32_t place = utid == NONE ? 0 : place_after(self, utid, ts);
    return utid == NONE || place == self->by_thread.starts[utid] ? NONE : self->by_thread.rows[place - 1];
}

/* The names on the stack know more than the system call: a futex may be a lock, a queue or a timer. */
static Cause kind_of_sample(WaitBuilder *self, uint32_t row, uint32_t sample) {
    const WaitSampleTable *samples = &self->trace->wait_sample;
    const WaitTable *waits = self->waits;
    Cause seen = samples->kind[sample] == CAUSE_NONE ? waits->kind[row] : samples->kind[sample],
          named = callees_of(&self->callees, samples->stack_id[sample]).waiting_cause;
    bool timed_out = samples->deadline_ts[sample] != NULL_INT &&
                     waits->ts[row] + waits->dur[row] >= samples->deadline_ts[sample] - SWITCH_NS;
    if (named == CAUSE_ALLOC || named == CAUSE_JIT ||
        (seen == CAUSE_WAIT && named != CAUSE_NONE && named != CAUSE_WAIT))
        return named;
    return seen == CAUSE_WAIT && timed_out ? CAUSE_SLEEP : seen;
}

static void sample_apply(WaitBuilder *self, uint32_t row, uint32_t sample, Cause kind) {
    const WaitSampleTable *samples = &self->trace->wait_sample;
    WaitTable *waits = self->waits;
    self->samples[row] = sample;
    waits->kind[row] = (uint8_t)kind;
    if (samples->call[sample]) waits->call[row] = samples->call[sample];
    waits->object[row] = samples->object[sample];
    waits->address[row] = samples->address[sample];
    waits->stack_id[row] = samples->stack_id[sample];
}

static void samples_take(WaitBuilder *self) {
    const WaitSampleTable *samples = &self->trace->wait_sample;
    for (uint32_t sample = 0; sample < samples->table.count; sample++) {
        int64_t ts = samples->ts[sample];
        if (samples->dur[sample] != NULL_INT) continue;
        uint32_t utid = samples->utid[sample], row = wait_before(self, utid, ts);
        if (row == NONE || ts > self->resume_ts.at[row]) { /* it may be of a thread that is about to leave its core */
            row = samples->kind[sample] == CAUSE_NONE ? wait_before(self, utid, ts + SWITCH_NS) : NONE;
            if (row == NONE || self->waits->ts[row] < ts) continue;
        }
        sample_apply(self, row, sample, kind_of_sample(self, row, sample));
        if (samples->blocker_utid[sample] != NONE && self->waits->kind[row] != CAUSE_SLEEP)
            self->waits->blocker_utid[row] = samples->blocker_utid[sample];
    }
}

/* Lengths that differ by up to about four times are of one class. */
static int length_class(int64_t dur) { return (64 - __builtin_clzll((uint64_t)dur | 1)) / 2; }

/* A wait is sampled the more surely the longer it is. So one that was missed is like the thread's last one of its own
 * length that was seen, or else like the first. */
static void thread_estimate(WaitBuilder *self, const uint32_t *rows, size_t count) {
    enum { CLASSES = 35 };
    WaitTable *waits = self->waits;
    uint32_t models_plus_1[CLASSES] = {0};
    for (size_t i = count; i-- > 0;)
        if (self->samples[rows[i]] != NONE && self->trace->wait_sample.kind[self->samples[rows[i]]] != CAUSE_NONE)
            models_plus_1[1 + length_class(waits->dur[rows[i]])] = rows[i] + 1;
    for (size_t i = 0; i < count; i++) {
        uint32_t row = rows[i], *own = &models_plus_1[1 + length_class(waits->dur[row])],
                 model = (own[0]   ? own[0]
                          : own[1] ? own[1]
                                   : own[-1]) -
                         1;
        if (self->samples[row] != NONE && *own) *own = row + 1;
        if (self->samples[row] != NONE || model == NONE) continue;
        sample_apply(self, row, self->samples[model], waits->kind[model]);
        waits->estimated[row] = true;
    }
}

/* An operation holds a thread up if the thread's wait lies within it, and ends about when it does. */
static void operation_take(WaitBuilder *self, uint32_t utid, Span span, Cause kind, Str path, uint32_t stack) {
    WaitTable *waits = self->waits;
    uint32_t row = span_dur(span) ? wait_before(self, utid, span.end_ts) : NONE;
    if (row == NONE || waits->ts[row] < span.start_ts - SWITCH_NS ||
        llabs(waits->ts[row] + waits->dur[row] - span.end_ts) > MAX(NS_PER_MS, span_dur(span) / 4))
        return;
    waits->kind[row] = (uint8_t)kind;
    if (path) waits->object[row] = path;
    if (waits->stack_id[row] == NONE) waits->stack_id[row] = stack;
}

static void operations_take(WaitBuilder *self) {
    const IoTable *io = &self->trace->io;
    const PageFaultTable *faults = &self->trace->page_fault;
    for (uint32_t row = 0; row < io->table.count; row++)
        operation_take(self, io->utid[row], span_from(io->ts[row], io->dur[row]), CAUSE_IO, io->path[row],
                       io->stack_id[row]);
    for (uint32_t row = 0; row < faults->table.count; row++)
        operation_take(self, faults->utid[row], span_from(faults->ts[row], faults->dur[row]), CAUSE_FAULTS,
                       faults->path[row], faults->stack_id[row]);
}

/* The sleeps of a thread that lie in a wait which the runtime tells of. Its own figure for the length may reach a
 * little into the next sleep, so it must have most of each. */
static IndexVec sleeps_within(const WaitBuilder *self, uint32_t utid, Span span) {
    const WaitTable *waits = self->waits;
    IndexVec rows = {self->by_thread.rows + place_after(self, utid, span.start_ts - 1)};
    for (const uint32_t *row = rows.at; row < self->by_thread.rows + self->by_thread.starts[utid + 1] &&
                                        waits->ts[*row] + waits->dur[*row] / 2 < span.end_ts;
         row++)
        rows.count++;
    return rows;
}

static void contention_apply(WaitBuilder *self, uint32_t row, uint32_t contention) {
    const ContentionTable *locks = &self->trace->contention;
    WaitTable *waits = self->waits;
    waits->kind[row] = CAUSE_LOCK;
    waits->contention_id[row] = contention;
    waits->address[row] = locks->lock[contention];
    if (locks->lock_type[contention]) waits->object[row] = locks->lock_type[contention];
    waits->estimated[row] = false;
    if (locks->owner_utid[contention] != NONE) waits->blocker_utid[row] = locks->owner_utid[contention];
    if (locks->stack_id[contention] != NONE) waits->stack_id[row] = locks->stack_id[contention];
}

/* Where a thread has no states, the runtime's own account of a wait is its row. */
static void contentions_take(WaitBuilder *self, const int64_t *first_state_ts) {
    const ContentionTable *locks = &self->trace->contention;
    for (uint32_t contention = 0; contention < locks->table.count; contention++) {
        uint32_t utid = locks->utid[contention];
        Span span = span_from(locks->ts[contention], locks->dur[contention]);
        if (first_state_ts[utid] == INT64_MAX)
            contention_apply(self, row_add(self, utid, span.start_ts, locks->dur[contention], CAUSE_LOCK), contention);
        IndexVec sleeps = sleeps_within(self, utid, span);
        VEC_EACH(const uint32_t, row, sleeps) contention_apply(self, *row, contention);
    }
}

static void whole_wait_apply(WaitBuilder *self, uint32_t row, uint32_t sample) {
    const WaitSampleTable *told = &self->trace->wait_sample;
    WaitTable *waits = self->waits;
    waits->kind[row] = told->kind[sample] == CAUSE_NONE ? CAUSE_WAIT : told->kind[sample];
    waits->call[row] = told->call[sample];
    waits->estimated[row] = false;
    if (told->object[sample]) waits->object[row] = told->object[sample];
    if (told->blocker_utid[sample] != NONE) waits->blocker_utid[row] = told->blocker_utid[sample];
    if (told->stack_id[sample] != NONE) waits->stack_id[row] = told->stack_id[sample];
}

/* As for a lock, but any other wait that a runtime tells of whole. */
static void whole_waits_take(WaitBuilder *self, const int64_t *first_state_ts) {
    const WaitSampleTable *told = &self->trace->wait_sample;
    for (uint32_t sample = 0; sample < told->table.count; sample++) {
        uint32_t utid = told->utid[sample];
        Span span = span_from(told->ts[sample], told->dur[sample]);
        if (told->dur[sample] == NULL_INT) continue;
        if (first_state_ts[utid] == INT64_MAX)
            whole_wait_apply(self, row_add(self, utid, span.start_ts, span_dur(span), CAUSE_WAIT), sample);
        IndexVec sleeps = sleeps_within(self, utid, span);
        VEC_EACH(const uint32_t, row, sleeps) whole_wait_apply(self, *row, sample);
    }
}

static void task_wait_apply(WaitBuilder *self, AsyncStacks *stacks, uint32_t row, uint32_t task_wait) {
    const TaskWaitTable *told = &self->trace->task_wait;
    WaitTable *waits = self->waits;
    AsyncStack stack = async_stack_of(stacks, told->stack_id[task_wait]);
    uint32_t operation = told->operation_id[task_wait];
    stack.is_in_pool |= told->stack_id[task_wait] == NONE && told->kind[task_wait] == TASK_WAIT_BLOCKING &&
                        operation != NONE && self->trace->operation.kind[operation] == OPERATION_REQUEST;
    waits->kind[row] = (uint8_t)(stack.is_of_lock ? CAUSE_LOCK : stack.is_in_pool ? CAUSE_STARVATION : CAUSE_WAIT);
    if (!stack.is_of_lock)
        waits->call[row] =
            trace_intern(self->trace, told->kind[task_wait] == TASK_WAIT_BLOCKING ? "Task.Wait" : "WaitHandle");
    waits->task_wait_id[row] = task_wait;
    waits->estimated[row] = false;
    if (told->stack_id[task_wait] != NONE) waits->stack_id[row] = told->stack_id[task_wait];
}

/* As for a lock, but a wait for a task or a handle. */
static void blocking_take(WaitBuilder *self, const int64_t *first_state_ts) {
    const TaskWaitTable *told = &self->trace->task_wait;
    AsyncStacks stacks = {self->trace, self->arena};
    for (uint32_t wait = 0; wait < told->table.count; wait++) {
        uint32_t utid = told->utid[wait];
        Span span = span_from(told->ts[wait], told->dur[wait]);
        bool is_contention = told->kind[wait] == TASK_WAIT_HANDLE &&
                             !async_stack_of(&stacks, told->stack_id[wait]).is_of_lock &&
                             callees_of(&self->callees, told->stack_id[wait]).waiting_cause == CAUSE_LOCK;
        if (told->kind[wait] < TASK_WAIT_BLOCKING || span_dur(span) == 0 || is_contention) continue;
        if (first_state_ts[utid] == INT64_MAX)
            task_wait_apply(self, &stacks, row_add(self, utid, span.start_ts, span_dur(span), CAUSE_WAIT), wait);
        IndexVec sleeps = sleeps_within(self, utid, span);
        VEC_EACH(const uint32_t, row, sleeps) task_wait_apply(self, &stacks, *row, wait);
    }
}

/* A semaphore that is posted by threads which never wait for it tells of work, as a queue does. */
static void signals_find(WaitBuilder *self) {
    WaitTable *waits = self->waits;
    Map waiters = {self->arena};
    IndexVec rows = {0};
    for (uint32_t row = 0; row < waits->table.count; row++)
        if (waits->kind[row] == CAUSE_LOCK && waits->contention_id[row] == NONE &&
            callees_of(&self->callees, waits->stack_id[row]).on_semaphore) {
            *map_at(&waiters, waits->utid[row], (uint64_t)waits->address[row]) = true;
            *VEC_ADD(self->arena, &rows) = row;
        }
    VEC_EACH(const uint32_t, row, rows) {
        uint32_t poster = waits->blocker_utid[*row];
        if (poster == NONE || map_get(&waiters, poster, (uint64_t)waits->address[*row]) == NONE)
            waits->kind[*row] = CAUSE_WAIT;
    }
}

/* A thread that a snapshot stops sleeps for about as long as that takes, in what looks like a wait of its own. */
static void snapshot_waits_find(WaitBuilder *self) {
    WaitTable *waits = self->waits;
    const Coverage *stops = snapshot_pauses(self->trace, self->arena);
    for (uint32_t row = 0; stops && row < waits->table.count; row++) {
        Span span = span_from(waits->ts[row], waits->dur[row]);
        const Coverage *own = &stops[self->trace->thread.upid[waits->utid[row]]];
        if (waits->contention_id[row] != NONE || !coverage_within(own, (Span){span.start_ts, span.start_ts + 1}) ||
            coverage_within(own, span) <= span_dur(span) / 2)
            continue;
        waits->for_snapshot[row] = true;
        waits->kind[row] = CAUSE_ALLOC;
        waits->blocker_utid[row] = NONE, waits->blocker_inferred[row] = NULL_U8;
    }
}

/* .NET holds a lock for a tenth of a second as it stops a trace, which is none of the program's. */
static void tracer_locks_drop(WaitBuilder *self) {
    WaitTable *waits = self->waits;
    for (uint32_t row = 0; row < waits->table.count; row++)
        if (waits->kind[row] == CAUSE_LOCK && waits->contention_id[row] == NONE &&
            (thread_serves_traces(self->trace, waits->utid[row]) ||
             thread_serves_traces(self->trace, waits->blocker_utid[row])))
            waits->kind[row] = CAUSE_WAIT;
}

static void rows_finish(WaitBuilder *self) {
    WaitTable *waits = self->waits;
    for (uint32_t row = 0; row < waits->table.count; row++) {
        if (waits->blocker_utid[row] != NONE && waits->blocker_inferred[row] != true)
            waits->blocker_inferred[row] = false;
        if (waits->kind[row] == CAUSE_LOCK && waits->contention_id[row] == NONE &&
            callees_of(&self->callees, waits->stack_id[row]).is_parked)
            waits->address[row] = NULL_INT;
        if (waits->kind[row] != CAUSE_LOCK || waits->object[row] || waits->address[row] == NULL_INT) continue;
        Str *name = map_at(&self->lock_names, 0, (uint64_t)waits->address[row]);
        if (*name == NONE)
            *name =
                trace_intern(self->trace, text_format(self->arena, "lock 0x%" PRIx64, (uint64_t)waits->address[row]));
        waits->object[row] = *name;
    }
}

void waits_tabulate(Trace *trace) {
    Arena *arena = arena_new(trace->arena);
    WaitBuilder self = {trace, &trace->wait, arena, callees_new(arena, trace), .lock_names.arena = arena};
    uint32_t thread_count = trace->thread.table.count;
    int64_t *first_state_ts = ARENA_ARRAY(arena, int64_t, thread_count);
    for (uint32_t utid = 0; utid < thread_count; utid++) first_state_ts[utid] = INT64_MAX;
    for (uint32_t row = trace->thread_state.table.count; row-- > 0;)
        first_state_ts[trace->thread_state.utid[row]] = trace->thread_state.ts[row];
    sleeps_add(&self);
    uint32_t count = trace->wait.table.count;
    self.by_thread = groups_of(arena, trace->wait.utid, NULL, count, thread_count);
    self.samples = memset(ARENA_ARRAY(arena, uint32_t, count), 0xff, count * sizeof *self.samples);
    samples_take(&self);
    for (uint32_t utid = 0; utid < thread_count && trace->wait_sample.table.count > 0; utid++)
        thread_estimate(&self, self.by_thread.rows + self.by_thread.starts[utid],
                        self.by_thread.starts[utid + 1] - self.by_thread.starts[utid]);
    operations_take(&self);
    whole_waits_take(&self, first_state_ts);
    blocking_take(&self, first_state_ts);
    contentions_take(&self, first_state_ts);
    blockers_infer(trace, arena, self.samples, self.has_wakers);
    signals_find(&self);
    snapshot_waits_find(&self);
    tracer_locks_drop(&self);
    rows_finish(&self);
    request_waits_add(trace, arena);
    arena_free(arena);
}
