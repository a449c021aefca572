#include "diagnosis/workload.h"

#include "analysis/slice_choice.h"
#include "analysis/tally.h"
#include "base/pipeline.h"
#include "base/units.h"
#include "model/health.h"
#include "model/java.h"
#include "model/sched.h"
#include "model/slices.h"

bool process_is_recorder(const AnalysisContext *context, uint32_t upid) {
    const ProcessTable *processes = &context->trace->process;
    return upid != NONE && processes->table.count > 1 && !context->scope.has_process &&
           processes->recorded[upid] == NULL_U8 &&
           pattern_matches(
               "xperf*,PerfView*,wpr,wpr.exe,wprui*,VSDiagnostics*,StandardCollector*,logman*,lttng*,perf,perf_*,weft,trace-cmd,"
               "atrace,perfetto,*traced,*traced_*,simpleperf,dotnet-trace*",
               trace_text(context->trace, processes->name[upid]));
}

bool wait_is_for_events(const Trace *trace, uint32_t wait) {
    static const char *const always[] = {"*accept*",      "*sigsuspend*", "*sigtimedwait*", "pause", "sys_pause",
                                         "WrUserRequest", "WrQueue",      "WrLpcReceive",   NULL},
                             *const of_several[] = {"*poll*", "*select*", "*io_uring_enter*", NULL},
                             *const terminals[] = {"/dev/tty*", "/dev/pts/*", NULL};
    const char *call = trace_text(trace, trace->wait.call[wait]), *object = trace_text(trace, trace->wait.object[wait]);
    return name_list_has(always, call) || (!*object && name_list_has(of_several, call)) ||
           (name_list_has(terminals, object) && strstr(call, "read"));
}

static bool wait_is_rest(const Trace *trace, uint32_t wait) {
    return wait != NONE && (trace->wait.kind[wait] == CAUSE_WAIT || trace->wait.kind[wait] == CAUSE_SLEEP);
}

static void states_index(const AnalysisContext *context, Workload *self) {
    const Trace *trace = context->trace;
    const ThreadStateTable *states = &trace->thread_state;
    Arena *arena = context->arena;
    self->states = groups_of(arena, states->utid, NULL, states->table.count, trace->thread.table.count);
    self->waits =
        memset(ARENA_ARRAY(arena, uint32_t, states->table.count), 0xff, states->table.count * sizeof *self->waits);
    for (uint32_t wait = 0; wait < trace->wait.table.count; wait++)
        if (trace->wait.state_id[wait] != NONE) self->waits[trace->wait.state_id[wait]] = wait;
    self->busy_since = ARENA_ARRAY(arena, int64_t, states->table.count);
    Span *stretches = ARENA_ARRAY(arena, Span, trace->thread.table.count);
    for (uint32_t row = 0; row < states->table.count; row++) {
        Span *busy = &stretches[states->utid[row]], own = span_from(states->ts[row], states->dur[row]);
        if (busy->end_ts != own.start_ts) busy->start_ts = own.start_ts;
        busy->end_ts = own.end_ts;
        if (wait_is_rest(trace, self->waits[row])) busy->start_ts = own.end_ts;
        self->busy_since[row] = busy->start_ts;
    }
}

/* By thread: its time in scope running, and for a process that was recorded, held up by a lock or a disk. */
static int64_t *busy_durs_of(const AnalysisContext *context, const Workload *self) {
    const Trace *trace = context->trace;
    const ThreadStateTable *states = &trace->thread_state;
    int64_t *durs = ARENA_ARRAY(context->arena, int64_t, trace->thread.table.count);
    for (uint32_t row = 0; row < states->table.count; row++) {
        uint32_t wait = self->waits[row];
        bool is_held_up = wait != NONE && trace->process.recorded[trace->thread.upid[states->utid[row]]] != NULL_U8 &&
                          !wait_is_rest(trace, wait);
        if ((states->state[row] == STATE_RUNNING || is_held_up) && scope_has_thread(&context->scope, states->utid[row]))
            durs[states->utid[row]] += int_or(scope_clip(&context->scope, states->ts[row], states->dur[row]), 0);
    }
    return durs;
}

/* A process that starts and ends within a trace, and lives for most of it, is the command that it was taken for. But
 * `sleep` only says for how long to record, and so do the scripts around it. Returns the longest, or NONE. */
static uint32_t traced_command_find(const AnalysisContext *context) {
    const ProcessTable *processes = &context->trace->process;
    int64_t half_dur = span_dur(scope_span(context->trace)) / 2, best_dur = 0;
    bool *is_timer = ARENA_ARRAY(context->arena, bool, processes->table.count);
    uint32_t best = NONE;
    for (uint32_t upid = processes->table.count; upid-- > 0;) {
        if (processes->start_ts[upid] == NULL_INT || processes->end_ts[upid] == NULL_INT) continue;
        int64_t dur = processes->end_ts[upid] - processes->start_ts[upid];
        if (dur <= half_dur || !scope_has_process(&context->scope, upid)) continue;
        is_timer[upid] |= pattern_matches("sleep,sleep.exe,timeout.exe,ping,ping.exe,conhost.exe",
                                          trace_text(context->trace, processes->name[upid]));
        if (is_timer[upid] && processes->parent_upid[upid] != NONE) is_timer[processes->parent_upid[upid]] = true;
        if (!is_timer[upid] && !process_is_recorder(context, upid) && dur >= best_dur) best = upid, best_dur = dur;
    }
    return best;
}

/* Threads whose processes the trace does not tell are each taken for one. Of a busy process, the ancestors that end
 * within the trace are one command with it. */
static uint32_t process_choose(const AnalysisContext *context, const Workload *self, const int64_t *busy_durs) {
    const Trace *trace = context->trace;
    enum {
        SLICES_WEIGHT = 4
    }; /* a process that writes slices, or lies within the trace, is the likelier to be the user's */
    const ProcessTable *processes = &trace->process;
    int64_t *durs = ARENA_ARRAY(context->arena, int64_t, processes->table.count);
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++) {
        int64_t *dur = &durs[trace->thread.upid[utid]];
        *dur =
            processes->pid[trace->thread.upid[utid]] == NULL_INT ? MAX(*dur, busy_durs[utid]) : *dur + busy_durs[utid];
    }
    bool *has_slices = ARENA_ARRAY(context->arena, bool, processes->table.count);
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++)
        has_slices[trace->thread.upid[utid]] |= self->slices.starts[utid + 1] > self->slices.starts[utid];
    uint32_t best = NONE;
    for (uint32_t upid = 0; upid < processes->table.count; upid++) {
        bool is_within = processes->start_ts[upid] != NULL_INT && processes->end_ts[upid] != NULL_INT;
        if (has_slices[upid] || is_within) durs[upid] = MIN(durs[upid], INT64_MAX / SLICES_WEIGHT) * SLICES_WEIGHT;
        if (processes->recorded[upid] != NULL_U8 && scope_has_process(&context->scope, upid)) return upid;
        if (durs[upid] > (best == NONE ? 0 : durs[best]) && !process_is_recorder(context, upid)) best = upid;
    }
    uint32_t command = traced_command_find(context);
    if (command != NONE && durs[command] > 0 && (best == NONE || !has_slices[best])) best = command;
    for (size_t steps = 0; best != NONE && steps < processes->table.count; steps++) {
        uint32_t parent = processes->parent_upid[best];
        if (parent == NONE || processes->end_ts[parent] == NULL_INT || processes->end_ts[best] == NULL_INT ||
            !scope_has_process(&context->scope, parent) || process_is_recorder(context, parent))
            break;
        best = parent;
    }
    return best;
}

/* A child has a later row than its parent. */
static void members_find(const AnalysisContext *context, Workload *self) {
    const ProcessTable *processes = &context->trace->process;
    self->is_member = ARENA_ARRAY(context->arena, bool, processes->table.count);
    for (uint32_t upid = 0; upid < processes->table.count; upid++)
        self->member_count += self->is_member[upid] =
            upid == self->upid ||
            (processes->parent_upid[upid] != NONE && self->is_member[processes->parent_upid[upid]] &&
             !process_is_recorder(context, upid));
}

/* For such a process, being started is most of its cost. */
static void brief_processes_find(const AnalysisContext *context, Workload *self) {
    enum { LEAST_COUNT = 20, LONGEST_MEAN_NS = 30 * NS_PER_MS };
    const ProcessTable *processes = &context->trace->process;
    Tally programs = tally_new(context->arena);
    self->brief_counts = ARENA_ARRAY(context->arena, uint32_t, processes->table.count);
    for (uint32_t upid = 0; upid < processes->table.count; upid++)
        if (self->is_member[upid] && upid != self->upid)
            tally_add(&programs, processes->name[upid], processes->last_ts[upid] - processes->first_ts[upid], upid);
    for (uint32_t upid = 0; upid < processes->table.count; upid++) {
        if (!self->is_member[upid] || upid == self->upid) continue;
        const Group *program = &programs.groups.at[map_get(&programs.indexes, 0, processes->name[upid])];
        if (program->count >= LEAST_COUNT && program->sum / program->count <= LONGEST_MEAN_NS)
            self->brief_counts[upid] = (uint32_t)program->count;
    }
}

/* Where a process has own code at all, a worker is a thread that is seen in some. */
static void workers_find(const AnalysisContext *context, Callees *callees, Workload *self) {
    const Trace *trace = context->trace;
    const ThreadTable *threads = &trace->thread;
    bool *has_own = ARENA_ARRAY(context->arena, bool, trace->process.table.count);
    self->is_worker = ARENA_ARRAY(context->arena, bool, threads->table.count);
    const struct {
        const uint32_t *utids, *stacks, count;
    } tables[] = {{trace->sample.utid, trace->sample.stack_id, trace->sample.table.count},
                  {trace->wait.utid, trace->wait.stack_id, trace->wait.table.count}};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (uint32_t row = 0; row < tables[i].count; row++) {
            uint32_t utid = tables[i].utids[row];
            if (utid != NONE && !self->is_worker[utid] && self->is_member[threads->upid[utid]] &&
                callees_of(callees, tables[i].stacks[row]).own != NONE)
                self->is_worker[utid] = has_own[threads->upid[utid]] = true;
        }
    for (uint32_t utid = 0; utid < threads->table.count; utid++)
        self->is_worker[utid] |= self->is_member[threads->upid[utid]] && !has_own[threads->upid[utid]] &&
                                 !pattern_matches("gc,jit,finalizer,C? Compiler*,GC Thread*,G1 *,VM *,V8*",
                                                  trace_text(trace, thread_title(trace, utid)));
}

static void workers_follow(const AnalysisContext *context, Workload *self) {
    const Trace *trace = context->trace;
    const ThreadStateTable *states = &trace->thread_state;
    int64_t reach_ts = INT64_MIN;
    for (uint32_t row = 0; row < states->table.count; row++) {
        uint32_t utid = states->utid[row];
        if (!self->is_worker[utid]) continue;
        Span span = span_from(states->ts[row], states->dur[row]);
        if (self->waits[row] != NONE && trace->wait.kind[self->waits[row]] == CAUSE_WAIT)
            *VEC_ADD(context->arena, &self->finishes) = (Finish){span.start_ts, utid, span_dur(span)};
        if (states->state[row] != STATE_RUNNING) continue;
        if (row == self->states.rows[self->states.starts[utid + 1] - 1])
            *VEC_ADD(context->arena, &self->finishes) = (Finish){span.end_ts, utid, INT64_MAX};
        if (reach_ts > span.start_ts)
            coverage_add(context->arena, &self->parallel, (Span){span.start_ts, MIN(span.end_ts, reach_ts)});
        reach_ts = MAX(reach_ts, span.end_ts);
    }
    sort_records(context->arena, self->finishes.at, self->finishes.count, sizeof(Finish));
}

static void cores_index(const AnalysisContext *context, Workload *self) {
    const Trace *trace = context->trace;
    const SchedTable *sched = &trace->sched;
    uint32_t source = trace->process.source_id[self->upid],
             *cores = ARENA_ARRAY(context->arena, uint32_t, sched->table.count);
    for (uint32_t row = 0; row < sched->table.count; row++) {
        bool is_known = sched->utid[row] != NONE && sched_known_dur(sched, row) > 0 && sched->cpu[row] < LIMIT_CORES &&
                        trace->process.source_id[trace->thread.upid[sched->utid[row]]] == source;
        cores[row] = is_known ? sched->cpu[row] : NONE;
        if (is_known && thread_is_idle(trace, sched->utid[row]))
            coverage_add(context->arena, &self->idle_cores, span_from(sched->ts[row], sched->dur[row]));
    }
    self->cores_slices = groups_of(context->arena, cores, NULL, sched->table.count, LIMIT_CORES);
    self->cores = int_or(trace->source.cpu_count[source], 0);
}

typedef struct {
    const Trace *trace;
    SliceChoice choice;
    const bool *is_threads;
    Str system_call;
    uint32_t *utids;
} SliceOwners;

static void slice_owners_fill(void *context, size_t start, size_t end) {
    SliceOwners all = *(SliceOwners *)context;
    const SliceTable *slices = &all.trace->slice;
    for (uint32_t row = (uint32_t)start; row < end; row++)
        all.utids[row] = all.is_threads[slices->track_id[row]] &&
                                 (!all.system_call || slices->category[row] != all.system_call) &&
                                 slice_is_chosen(&all.choice, row)
                             ? all.trace->track.utid[slices->track_id[row]]
                             : NONE;
}

static void slices_index(const AnalysisContext *context, Workload *self) {
    const Trace *trace = context->trace;
    AnalysisContext whole = *context;
    whole.scope = (Scope){INT64_MIN, INT64_MAX};
    SliceOwners all = {trace, slice_choice_new(&whole, ALL_SLICES, false), tracks_of_threads(context->arena, trace),
                       strings_find(&trace->strings, bytes_of("syscall")),
                       arena_resize(context->arena, NULL, trace->slice.table.count, sizeof(uint32_t))};
    pipeline_ranges(context->arena, slice_choice_jobs(&all.choice), trace->slice.table.count, slice_owners_fill, &all);
    self->slices = groups_of(context->arena, all.utids, NULL, trace->slice.table.count, trace->thread.table.count);
    arena_release(context->arena, all.utids);
}

static Span thread_span(const Trace *trace, const Workload *self, uint32_t utid) {
    const ThreadStateTable *states = &trace->thread_state;
    const uint32_t *first = self->states.rows + self->states.starts[utid],
                   *end = self->states.rows + self->states.starts[utid + 1];
    return first == end ? (Span){0} : (Span){states->ts[*first], states->ts[end[-1]] + int_or(states->dur[end[-1]], 0)};
}

static int64_t event_wait_dur(const Trace *trace, uint32_t utid) {
    int64_t dur = 0;
    for (uint32_t wait = 0; wait < trace->wait.table.count; wait++)
        if (trace->wait.utid[wait] == utid && !trace->wait.awaited[wait] && trace->wait.blocker_utid[wait] == NONE &&
            wait_is_for_events(trace, wait))
            dur += int_or(trace->wait.dur[wait], 0);
    return dur;
}

/* A command is followed on the thread that ends it. A service is followed on its busiest, as is a command whose main
 * thread only waits to be told to stop. */
static void thread_choose(const AnalysisContext *context, const int64_t *busy_durs, Workload *self) {
    const Trace *trace = context->trace;
    uint32_t leader = NONE, last = NONE, busiest = NONE;
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++) {
        uint32_t upid = trace->thread.upid[utid];
        if (!self->is_member[upid] || !scope_has_thread(&context->scope, utid) ||
            span_dur(thread_span(trace, self, utid)) == 0)
            continue;
        if (busiest == NONE || busy_durs[utid] > busy_durs[busiest]) busiest = utid;
        if (upid != self->upid) continue;
        if (last == NONE || thread_span(trace, self, utid).end_ts > thread_span(trace, self, last).end_ts) last = utid;
        if (leader == NONE && trace->thread.tid[utid] == trace->process.pid[upid]) leader = utid;
    }
    Span life = leader == NONE ? (Span){0} : thread_span(trace, self, leader);
    if (leader != NONE && thread_span(trace, self, last).end_ts - life.end_ts > span_dur(life) / 10)
        life = thread_span(trace, self, leader = last);
    uint8_t recorded = trace->process.recorded[self->upid];
    self->is_whole = leader != NONE && !context->scope.names_threads && recorded != RECORDED_PART &&
                     (recorded == RECORDED_WHOLE || trace->process.end_ts[self->upid] != NULL_INT) &&
                     (busiest == leader || event_wait_dur(trace, leader) < span_dur(life) / 2);
    self->utid = self->is_whole ? leader : busiest;
    if (self->utid != NONE) self->span = span_clip(thread_span(trace, self, self->utid), scope_span(trace));
    self->span.start_ts = MAX(self->span.start_ts, flight_recording_start(trace, self->upid));
    if (!self->is_whole || span_dur(self->span) == 0) return;
    /* The run lasts as long as its process, as it does in every other report. */
    int64_t end_ts = MIN(thread_span(trace, self, last).end_ts, scope_process_span(trace, self->upid).end_ts);
    if (end_ts <= self->span.end_ts) return;
    self->exit_span = (Span){self->span.end_ts, end_ts};
    self->exit_utid = last;
    self->span.end_ts = end_ts;
}

Workload workload_find(const AnalysisContext *context, Callees *callees) {
    const Trace *trace = context->trace;
    const Workload none = {NONE, NONE};
    Workload self = none;
    if (trace->thread_state.table.count == 0) return none;
    states_index(context, &self);
    slices_index(context, &self);
    const int64_t *busy_durs = busy_durs_of(context, &self);
    if ((self.upid = process_choose(context, &self, busy_durs)) == NONE) return none;
    members_find(context, &self);
    brief_processes_find(context, &self);
    thread_choose(context, busy_durs, &self);
    if (span_dur(self.span) == 0) return none;
    workers_find(context, callees, &self);
    workers_follow(context, &self);
    cores_index(context, &self);
    return self;
}
