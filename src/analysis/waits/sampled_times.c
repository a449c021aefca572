#include "analysis/waits/sampled_times.h"

#include "analysis/dotnet/allocation_stats.h"
#include "base/units.h"
#include "model/java.h"

/* How far a thread's time is known. */
typedef struct {
    int64_t ts;         /* 0 until `has_begun` */
    int64_t credit_dur; /* that its last sample stands for, and that had no room before it */
    SampledTime last;   /* that sample */
    uint32_t round;     /* of the sampler, in which it was last seen to run */
    uint32_t streak;    /* of rounds in a row */
    bool has_begun;
} ThreadProgress;

typedef struct {
    const AnalysisContext *context;
    const Trace *trace;
    Arena *scratch;
    Callees callees;
    SampledTimes *times;
    ThreadProgress *threads;
    uint8_t *calls_plus_1; /* by stack */
    uint32_t round, round_size, last_round_size;
    Str socket_read, socket_write, read; /* NONE where the trace lacks one */
} TimeBuilder;

static JavaCall call_of(TimeBuilder *self, uint32_t stack) {
    if (stack == NONE) return JAVA_CALL_OTHER;
    if (!self->calls_plus_1[stack]) self->calls_plus_1[stack] = (uint8_t)(1 + java_call_of(self->trace, stack));
    return self->calls_plus_1[stack] - 1;
}

static int64_t paused_dur(const TimeBuilder *self, uint32_t utid, Span span) {
    return coverage_within(&self->times->pauses[self->trace->thread.upid[utid]], span);
}

static void time_add(TimeBuilder *self, SampledTime time) {
    if (span_dur(time.span) > 0) *VEC_ADD(self->context->arena, &self->times->of_threads[time.utid]) = time;
}

/* Short stretches between waits are seldom sampled, so the sample that does fall into one stands for later ones too. */
static void gap_close(TimeBuilder *self, ThreadProgress *thread, int64_t ts) {
    SampledTime rest = thread->last;
    rest.span = (Span){thread->ts, MIN(ts, thread->ts + thread->credit_dur)};
    rest.is_sample = false;
    time_add(self, rest);
    thread->credit_dur -= span_dur(rest.span);
}

static ThreadProgress *thread_at_time(TimeBuilder *self, uint32_t utid) {
    const Trace *trace = self->trace;
    if (utid == NONE || !self->times->has_process[trace->thread.upid[utid]]) return NULL;
    ThreadProgress *thread = &self->threads[utid];
    if (!thread->has_begun)
        thread->ts = MIN(int_or(trace->thread.start_ts[utid], trace->process.first_ts[trace->thread.upid[utid]]),
                         trace->thread.first_ts[utid]);
    thread->has_begun = true;
    return thread;
}

static void wait_take(TimeBuilder *self, uint32_t row) {
    const WaitTable *waits = &self->trace->wait;
    ThreadProgress *thread = thread_at_time(self, waits->utid[row]);
    Span span = span_from(waits->ts[row], waits->dur[row]);
    if (!thread || span.end_ts <= thread->ts) return;
    JavaCall call = call_of(self, waits->stack_id[row]); /* the stack of a read or a write may lack the JDK's frames */
    if (waits->call[row] == self->socket_read || waits->call[row] == self->socket_write) call = JAVA_CALL_SOCKET;
    if (waits->call[row] == self->read) call = JAVA_CALL_READ;
    gap_close(self, thread, span.start_ts);
    time_add(self, (SampledTime){{MAX(span.start_ts, thread->ts), span.end_ts},
                                 waits->utid[row],
                                 waits->stack_id[row],
                                 row,
                                 waits->kind[row],
                                 (uint8_t)call});
    thread->ts = span.end_ts;
}

/* A thread in a native method is taken to run, unless that is known to wait. async-profiler, whose stacks go on into
 * native code, has seen it sleep. */
static SampledTime time_of_stack(TimeBuilder *self, uint32_t utid, uint32_t stack, bool is_native) {
    StackMeaning meaning = callees_of(&self->callees, stack);
    bool is_java_method = stack == NONE || self->trace->stack.location_id[stack] != NONE;
    JavaCall call = is_native ? call_of(self, stack) : JAVA_CALL_OTHER;
    Cause waiting = !is_native                                               ? CAUSE_NONE
                    : call == JAVA_CALL_SYNC                                 ? CAUSE_IO
                    : call >= JAVA_CALL_FUTURE                               ? CAUSE_WAIT
                    : meaning.waiting_cause == CAUSE_NONE && !is_java_method ? CAUSE_WAIT
                                                                             : meaning.waiting_cause,
          running = meaning.running_cause == CAUSE_NONE ? CAUSE_CPU : meaning.running_cause;
    return (SampledTime){{0},
                         utid,
                         stack,
                         NONE,
                         (uint8_t)(waiting == CAUSE_NONE ? running : waiting),
                         (uint8_t)call,
                         waiting == CAUSE_NONE,
                         true};
}

/* With more threads at work than cores the sampler itself is held up, and its rounds take several periods. A round
 * ends when a thread comes again. Returns whether the thread has been in each of the last few such rounds. */
static bool sampler_is_late(TimeBuilder *self, ThreadProgress *thread, uint32_t utid) {
    enum { LEAST_STREAK = 2 };
    const Trace *trace = self->trace;
    if (thread->round == self->round) self->round++, self->last_round_size = self->round_size, self->round_size = 0;
    thread->streak = thread->round + 1 == self->round ? thread->streak + 1 : 0;
    thread->round = self->round;
    self->round_size++;
    return thread->streak >= LEAST_STREAK &&
           self->last_round_size >= MAX(trace->source.cpu_count[trace->process.source_id[trace->thread.upid[utid]]], 2);
}

static void sample_take(TimeBuilder *self, uint32_t row, bool is_native) {
    enum { MOST_LATE_PERIODS = 10 };
    const SampleTable *samples = &self->trace->sample;
    uint32_t utid = samples->utid[row];
    ThreadProgress *thread = thread_at_time(self, utid);
    int64_t ts = samples->ts[row], dur = MIN(samples->sampled_dur[row], TS_LIMIT / 16);
    if (!thread || ts <= thread->ts || dur <= 0) return;
    int64_t gap_dur = ts - thread->ts - paused_dur(self, utid, (Span){thread->ts, ts}),
            most_dur = !is_native && sampler_is_late(self, thread, utid) ? dur * MOST_LATE_PERIODS : dur + dur / 2;
    SampledTime time = time_of_stack(self, utid, samples->stack_id[row], is_native);
    time.span = (Span){gap_dur <= most_dur ? thread->ts : ts - dur, ts};
    gap_close(self, thread, time.span.start_ts);
    time_add(self, thread->last = time);
    thread->credit_dur = MAX(dur - gap_dur, 0);
    thread->ts = ts;
}

static Str running_kind(const Trace *trace, const bool *has_process) {
    static const char *const kinds[] = {"cpu", "cpu-clock", "managed"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        Str kind = strings_find(&trace->strings, bytes_of(kinds[i]));
        for (uint32_t row = 0; kind && row < trace->sample.table.count; row++)
            if (trace->sample.kind[row] == kind && trace->sample.utid[row] != NONE &&
                has_process[trace->thread.upid[trace->sample.utid[row]]])
                return kind;
    }
    return NONE;
}

static void evidence_take(TimeBuilder *self) {
    const Trace *trace = self->trace;
    Str running = running_kind(trace, self->times->has_process),
        external = strings_find(&trace->strings, bytes_of("external"));
    uint32_t wait = 0;
    for (uint32_t row = 0; row < trace->sample.table.count; row++) {
        for (; wait < trace->wait.table.count && trace->wait.ts[wait] <= trace->sample.ts[row]; wait++)
            wait_take(self, wait);
        Str kind = trace->sample.kind[row];
        if (kind == running || (kind && kind == external)) sample_take(self, row, kind == external);
    }
    for (; wait < trace->wait.table.count; wait++) wait_take(self, wait);
}

/* A wait has no event until it ends. So one long read cannot be told from many that are too short for an event. */
static void open_reads_mark(const Trace *trace, SampledTimeVec times) {
    size_t first = times.count;
    const SampledTime *last = &times.at[first - 1];
    if (last->wait != NONE || (last->call != JAVA_CALL_READ && last->call != JAVA_CALL_SOCKET) ||
        trace->thread.end_ts[last->utid] != NULL_INT)
        return;
    while (first > 0 && times.at[first - 1].wait == NONE && times.at[first - 1].stack == last->stack) first--;
    for (size_t i = first; i < times.count; i++) times.at[i].is_open = true;
}

typedef struct {
    int64_t ts, bytes; /* since when it has allocated how much */
    size_t next;       /* of its times: the first that ends after that */
    SampledTimeVec found;
    bool has_begun;
} Allocator;

static void churn_gaps_add(TimeBuilder *self, Allocator *thread, SampledTime churn) {
    SampledTimeVec known = self->times->of_threads[churn.utid];
    int64_t end_ts = churn.span.end_ts;
    while (thread->next < known.count && known.at[thread->next].span.end_ts <= churn.span.start_ts) thread->next++;
    for (size_t i = thread->next; churn.span.start_ts < end_ts; churn.span.start_ts = known.at[i++].span.end_ts) {
        churn.span.end_ts = i < known.count ? MIN(known.at[i].span.start_ts, end_ts) : end_ts;
        if (span_dur(churn.span) > 0) *VEC_ADD(self->scratch, &thread->found) = churn;
        if (i >= known.count) break;
    }
}

/* The sampler misses a thread that is inside the JVM, as it is for a large array or a stack trace. Where a thread
 * allocates fast, its allocations stand for such time. */
static void churn_take(TimeBuilder *self) {
    enum { LEAST_STEP_NS = 5 * NS_PER_MS, MOST_STEP_NS = 500 * NS_PER_MS };
    const Trace *trace = self->trace;
    const AllocationTable *allocations = &trace->allocation;
    AnalysisContext scratch = *self->context;
    scratch.arena = self->scratch;
    Allocator *threads = ARENA_ARRAY(self->scratch, Allocator, trace->thread.table.count);
    IndexVec rows = allocations_chosen(&scratch, ALL_ALLOCATIONS);
    VEC_EACH(const uint32_t, row, rows) {
        uint32_t utid = allocations->utid[*row];
        Allocator *thread = &threads[utid];
        Span step = {thread->ts, allocations->ts[*row]};
        thread->bytes = MIN(thread->bytes + MIN(int_or(allocations->bytes[*row], 0), TS_LIMIT / 2), TS_LIMIT / 2);
        if (LIKELY(thread->has_begun && span_dur(step) < LEAST_STEP_NS)) continue;
        int64_t dur = span_dur(step) - paused_dur(self, utid, step);
        if (thread->has_begun && dur <= MOST_STEP_NS && self->times->has_process[trace->thread.upid[utid]] &&
            (double)thread->bytes * NS_PER_SECOND >= (double)dur * CHURN_BYTES_A_SECOND) {
            SampledTime churn = time_of_stack(self, utid, allocations->stack_id[*row], false);
            churn.span = step;
            if (churn.cause != CAUSE_EXCEPTION) churn.cause = CAUSE_ALLOC;
            churn_gaps_add(self, thread, churn);
        }
        thread->ts = step.end_ts, thread->bytes = 0, thread->has_begun = true;
    }
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++) {
        SampledTimeVec *times = &self->times->of_threads[utid];
        if (times->count > 0) open_reads_mark(trace, *times);
        VEC_EACH(const SampledTime, churn, threads[utid].found) *VEC_ADD(self->context->arena, times) = *churn;
        if (threads[utid].found.count > 0) sort_records(self->scratch, times->at, times->count, sizeof *times->at);
    }
}

/* By process. NULL if there is none. */
static bool *processes_find(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    bool *is_sampled = ARENA_ARRAY(context->arena, bool, trace->process.table.count), has_any = false;
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++)
        has_any |= is_sampled[upid] = process_is_java(trace, upid);
    for (uint32_t row = 0; has_any && row < trace->thread_state.table.count; row++)
        is_sampled[trace->thread.upid[trace->thread_state.utid[row]]] = false;
    return has_any && memchr(is_sampled, true, trace->process.table.count) ? is_sampled : NULL;
}

static Str call_named(const Trace *trace, const char *name) {
    Str call = strings_find(&trace->strings, bytes_of(name));
    return call ? call : NONE;
}

static const void *times_make(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    Arena *arena = context->arena, *scratch = arena_new(arena);
    SampledTimes *times = ARENA_NEW(arena, SampledTimes);
    *times = (SampledTimes){ARENA_ARRAY(arena, SampledTimeVec, trace->thread.table.count),
                            ARENA_ARRAY(arena, Coverage, trace->process.table.count), processes_find(context)};
    for (uint32_t row = 0; row < trace->gc_pause.table.count; row++)
        coverage_add(arena, &times->pauses[trace->gc_pause.upid[row]],
                     span_from(trace->gc_pause.ts[row], trace->gc_pause.dur[row]));
    TimeBuilder self = {context,
                        trace,
                        scratch,
                        callees_new(scratch, trace),
                        times,
                        ARENA_ARRAY(scratch, ThreadProgress, trace->thread.table.count),
                        ARENA_ARRAY(scratch, uint8_t, trace->stack.table.count),
                        .round = 2,
                        .socket_read = call_named(trace, SOCKET_READ_CALL),
                        .socket_write = call_named(trace, SOCKET_WRITE_CALL),
                        .read = call_named(trace, "read")};
    evidence_take(&self);
    churn_take(&self);
    arena_free(scratch);
    return times;
}

const SampledTimes *sampled_times(const AnalysisContext *context) {
    if (!processes_find(context)) return NULL;
    AnalysisContext whole = *context;
    whole.scope = (Scope){INT64_MIN, INT64_MAX};
    return analysis_once(&whole, PART(WAIT) | PART(SAMPLES) | PART(GC) | PART(ALLOCATIONS), times_make);
}
