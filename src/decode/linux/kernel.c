#include "decode/linux/kernel.h"

#include <inttypes.h>
#include <stdio.h>

#include "decode/linux/slices.h"
#include "model/threads.h"

Kernel *kernel_new(Pass *pass) {
    Kernel *kernel = ARENA_NEW(pass->arena, Kernel);
    *kernel = (Kernel){pass, .task_indexes.arena = pass->arena, .core_names.arena = pass->arena, .seen = SPAN_UNSEEN};
    return kernel;
}

void kernel_add_blocker(Kernel *kernel, KernelEvent in, int32_t tid, Bytes function, bool is_io) {
    if (function.size == 0 && !is_io) return;
    Str name = strings_add(&kernel->pass->trace->strings, function.size ? function : bytes_of("I/O"));
    kernel_add(kernel, (KernelEvent){in.ts, NO_TID, tid, KERNEL_BLOCKER, .cpu = NULL_U16, name});
}

/* Two texts as one name, cut to a length that no kernel's reaches. */
static Str name_join(Kernel *kernel, Bytes first, const char *joint, Bytes second) {
    enum { MOST_BYTES = 200 };
    char name[2 * MOST_BYTES + 2];
    snprintf(name, sizeof name, "%.*s%s%.*s", (int)MIN(first.size, MOST_BYTES),
             first.size ? (const char *)first.at : "", first.size && second.size ? joint : "",
             (int)MIN(second.size, MOST_BYTES), second.size ? (const char *)second.at : "");
    return trace_intern(kernel->pass->trace, name);
}

void kernel_add_reading(Kernel *kernel, KernelEvent in, Bytes subject, const char *what, double value) {
    if (!isnan(value))
        kernel_add(kernel,
                   (KernelEvent){in.ts, in.other >= 0 ? NO_TID : in.tid, in.other, KERNEL_READING, .cpu = NULL_U16,
                                 name_join(kernel, subject, " ", bytes_of(what)), .value = value});
}

void kernel_add_call(Kernel *kernel, KernelEvent in, bool exits, Bytes name, int64_t number) {
    kernel_add(kernel, (KernelEvent){in.ts, in.tid, name.size ? 0 : kernel_tid(number),
                                     exits ? KERNEL_CALL_EXIT : KERNEL_CALL_ENTER, .cpu = NULL_U16,
                                     name.size ? name_join(kernel, bytes_of("sys"), "_", name) : STR_NULL});
}

void kernel_add_core_reading(Kernel *kernel, int64_t ts, int64_t cpu, const char *what, double value) {
    Pass *pass = kernel->pass;
    if (cpu < 0 || cpu >= NULL_U16 || isnan(value)) return;
    uint32_t *name = map_at(&kernel->core_names, (uint32_t)cpu, (uintptr_t)what);
    if (*name == NONE) *name = trace_intern(pass->trace, text_format(pass->arena, "CPU %" PRId64 " %s", cpu, what));
    kernel_add(kernel, (KernelEvent){ts, NO_TID, 0, KERNEL_READING, .cpu = NULL_U16, *name, .value = value});
}

void kernel_add_frequency(Kernel *kernel, int64_t ts, int64_t cpu, int64_t khz) {
    if (khz != NULL_INT) kernel_add_core_reading(kernel, ts, cpu, "frequency (kHz)", (double)khz);
}

static void gpu_reading_add(Kernel *kernel, KernelEvent in, int64_t gpu, const char *what, double value) {
    char name[32];
    snprintf(name, sizeof name, "GPU %" PRId64, gpu);
    kernel_add_reading(kernel, in, bytes_of(name), what, value);
}

void kernel_add_gpu_frequency(Kernel *kernel, int64_t ts, int64_t gpu, double khz) {
    gpu_reading_add(kernel, (KernelEvent){ts}, gpu, "frequency (kHz)", khz);
}

void kernel_add_gpu_memory(Kernel *kernel, int64_t ts, int64_t gpu, int32_t pid, double bytes) {
    gpu_reading_add(kernel, (KernelEvent){ts, NO_TID, pid}, gpu, "memory (bytes)", bytes);
}

void kernel_add_limits(Kernel *kernel, int64_t ts, int64_t cpu, double least_khz, double most_khz) {
    kernel_add_core_reading(kernel, ts, cpu, "least frequency (kHz)", least_khz);
    kernel_add_core_reading(kernel, ts, cpu, "greatest frequency (kHz)", most_khz);
}

/* The kernel prints the -1 of a core that wakes as an unsigned number. */
void kernel_add_idle(Kernel *kernel, int64_t ts, int64_t cpu, int64_t state) {
    if (state != NULL_INT) kernel_add_core_reading(kernel, ts, cpu, "idle state", (int32_t)state);
}

/* The low bits have always meant the same. Above them a lone bit means preempted, and which ones mean dead has changed.
 */
uint8_t kernel_state_of(int64_t bits) {
    enum {
        INTERRUPTIBLE = 1,
        UNINTERRUPTIBLE = 2,
        STOPPED = 4 | 8,
        DEAD = 16 | 32,
        DEAD_OR_IDLE = 64 | 128,
        IDLE = 1026
    };
    if (bits == NULL_INT || (bits & INTERRUPTIBLE) || bits == IDLE) return STATE_ASLEEP;
    if (bits & UNINTERRUPTIBLE) return STATE_BLOCKED;
    if (bits & STOPPED) return STATE_STOPPED;
    if (bits & (DEAD | DEAD_OR_IDLE)) return bits & DEAD ? STATE_EXITED : STATE_EXITED_IF_EXITING;
    return STATE_READY;
}

typedef struct {
    Kernel *kernel;
    SchedBuilder sched;
    IndexVec running_plus_1; /* by core */
    VEC(bool) is_exiting;    /* by thread */
    VEC(bool) has_no_leader; /* by process */
    KernelSlices slices;
} Replay;

/* A process may outlive its leader. */
static void thread_end(Replay *replay, uint32_t utid, int64_t ts) {
    Trace *trace = replay->kernel->pass->trace;
    uint32_t upid = trace->thread.upid[utid];
    bool *is_exiting = VEC_AT(replay->kernel->pass->arena, &replay->is_exiting, utid);
    bool *has_no_leader = VEC_AT(replay->kernel->pass->arena, &replay->has_no_leader, upid);
    *has_no_leader |= trace->process.pid[upid] == trace->thread.tid[utid];
    if (*has_no_leader && !*is_exiting) trace->process.end_ts[upid] = MAX(trace->process.end_ts[upid], ts);
    *is_exiting = true;
    trace->thread.end_ts[utid] = MAX(trace->thread.end_ts[utid], ts);
    kernel_slices_exit(&replay->slices, utid, ts);
}

static void switch_take(Replay *replay, const KernelEvent *event, uint32_t utid) {
    Kernel *kernel = replay->kernel;
    bool wanted = kernel->pass->parts & PART(SCHED), is_whole = event->kind == KERNEL_SWITCH;
    uint32_t to_utid = is_whole                       ? kernel_thread(kernel, event->other, event->ts)
                       : event->kind == KERNEL_ARRIVE ? utid
                                                      : NONE;
    if (event->cpu == NULL_U16) {
        if (wanted && !is_whole)
            sched_turn(&replay->sched, event->ts, utid,
                       to_utid != NONE               ? STATE_RUNNING
                       : event->state == STATE_READY ? STATE_READY
                                                     : STATE_ASLEEP);
        return;
    }
    if (is_whole && kernel->sees_some) return;
    uint32_t *running_plus_1 = VEC_AT(kernel->pass->arena, &replay->running_plus_1, event->cpu);
    Switch at = {event->ts,
                 event->kind == KERNEL_ARRIVE ? NONE
                 : event->tid == NO_TID       ? *running_plus_1 - 1
                                              : utid,
                 to_utid, .cpu = event->cpu, event->state};
    *running_plus_1 = to_utid + 1;
    if (at.from_state == STATE_EXITED_IF_EXITING)
        at.from_state = at.from_utid != NONE && *VEC_AT(kernel->pass->arena, &replay->is_exiting, at.from_utid)
                            ? STATE_EXITED
                            : STATE_ASLEEP;
    if (at.from_state == STATE_EXITED && at.from_utid != NONE) thread_end(replay, at.from_utid, at.ts);
    if (at.from_state != STATE_READY) at.wait_reason = kernel_slices_call(&replay->slices, at.from_utid);
    if (wanted) sched_switch(&replay->sched, at);
}

/* A thread that is traced by itself is not seen to leave its core for the last time. */
static void exit_take(Replay *replay, const KernelEvent *event, uint32_t utid) {
    thread_end(replay, utid, event->ts);
    if (replay->kernel->sees_some &&
        (event->cpu == NULL_U16 ||
         *VEC_AT(replay->kernel->pass->arena, &replay->running_plus_1, event->cpu) == utid + 1))
        switch_take(replay, &(KernelEvent){event->ts, event->tid, 0, KERNEL_LEAVE, STATE_EXITED, event->cpu}, utid);
}

static void state_take(Replay *replay, const KernelEvent *event, uint32_t utid) {
    if (utid == NONE) return;
    Pass *pass = replay->kernel->pass;
    if (event->state == STATE_EXITED) thread_end(replay, utid, event->ts);
    (void)VEC_AT(pass->arena, &replay->running_plus_1, event->cpu); /* it counts the cores */
    replay->sched.sees_some = true;
    if (pass->parts & PART(SCHED)) sched_set_state(&replay->sched, event->ts, utid, event->state, event->cpu);
}

static void wake_take(Replay *replay, const KernelEvent *event, uint32_t waker) {
    Pass *pass = replay->kernel->pass;
    uint32_t woken = kernel_thread(replay->kernel, event->other, event->ts);
    if (pass->parts & PART(SCHED))
        sched_wake(&replay->sched, event->ts, woken,
                   waker == woken || thread_is_idle(pass->trace, waker) ? NONE : waker);
}

static void event_take(Replay *replay, const KernelEvent *event) {
    Kernel *kernel = replay->kernel;
    Pass *pass = kernel->pass;
    if (event->kind == KERNEL_TASK || event->kind == KERNEL_PROCESS ||
        (event->kind == KERNEL_SWITCH && event->value != 0 && kernel->has_switch_events))
        return;
    uint32_t utid = event->tid == RUNNING_TID ? *VEC_AT(pass->arena, &replay->running_plus_1, event->cpu) - 1
                                              : kernel_thread(kernel, event->tid, event->ts);
    switch (event->kind) {
    case KERNEL_SWITCH:
    case KERNEL_LEAVE:
    case KERNEL_ARRIVE: switch_take(replay, event, utid); break;
    case KERNEL_STATE: state_take(replay, event, utid); break;
    case KERNEL_WAKE: wake_take(replay, event, utid); break;
    case KERNEL_BLOCKER:
        utid = kernel_thread(kernel, event->other, event->ts);
        if (pass->parts & PART(SCHED)) sched_explain_wait(&replay->sched, utid, event->name);
        break;
    case KERNEL_GAP: *VEC_AT(pass->arena, &replay->running_plus_1, event->cpu) = 0; break;
    case KERNEL_PAUSE:
        sched_pause(&replay->sched, event->ts);
        VEC_EACH(uint32_t, running_plus_1, replay->running_plus_1) *running_plus_1 = 0;
        break;
    case KERNEL_BIRTH:
        if (event->state <= BIRTH_OF_PROCESS) wake_take(replay, event, utid);
        break;
    case KERNEL_ASLEEP:
    case KERNEL_EXEC: break;
    case KERNEL_EXIT:
    case KERNEL_FREE:
        if (utid != NONE) exit_take(replay, event, utid);
        break;
    default: kernel_slices_take(&replay->slices, event, utid);
    }
}

/* A buffer that may not be overwritten stops when it is full, and nothing says so. The sign is a core that has about
 * the most records, and then is silent for far longer than ever before. */
static void full_buffers_stop(Replay *replay) {
    enum { LEAST_RECORDS = 1000, GAPS_OF_SILENCE = 4 };
    const Kernel *kernel = replay->kernel;
    int64_t most = 0;
    for (size_t cpu = 0; cpu < kernel->cores.count; cpu++) most = MAX(most, kernel->cores.at[cpu].count);
    for (size_t cpu = 0; cpu < kernel->cores.count; cpu++) {
        const KernelCore *core = &kernel->cores.at[cpu];
        if (core->is_cut || (core->count >= MAX(most / 2, LEAST_RECORDS) &&
                             (kernel->seen.end_ts - core->last_ts) / GAPS_OF_SILENCE > core->longest_gap))
            sched_stop_core(&replay->sched, (uint16_t)cpu, kernel->seen.end_ts);
    }
}

/* A thread that is traced by itself was running when its recording began, if the first that it does is leave, or if it
 * was there already, is sampled and never switches. */
static void first_arrivals_add(Kernel *kernel) {
    const ThreadTable *threads = &kernel->pass->trace->thread;
    VEC(bool) has_turned = {0};
    size_t count = kernel->events.count;
    bool has_paused = false;
    for (size_t i = 0; i < count; i++) {
        KernelEvent event = kernel->events.at[i];
        has_paused |= event.kind == KERNEL_PAUSE;
        if (event.tid <= 0 || (event.kind != KERNEL_LEAVE && event.kind != KERNEL_ARRIVE && event.kind != KERNEL_EXIT &&
                               event.kind != KERNEL_ASLEEP))
            continue;
        uint32_t utid = kernel_thread(kernel, event.tid, event.ts);
        bool *turned = VEC_AT(kernel->pass->arena, &has_turned, utid);
        if (!*turned && event.kind == KERNEL_ASLEEP)
            kernel->events.at[i].kind = KERNEL_STATE;
        else if (!*turned && !has_paused && event.kind != KERNEL_ARRIVE && threads->start_ts[utid] == NULL_INT &&
                 threads->first_ts[utid] < event.ts)
            kernel_add(kernel, (KernelEvent){threads->first_ts[utid], event.tid, 0, KERNEL_ARRIVE, .cpu = event.cpu});
        *turned = true;
    }
    for (uint32_t utid = 0; utid < kernel->sampled_cpus_plus_1.count; utid++)
        if (kernel->sampled_cpus_plus_1.at[utid] && threads->tid[utid] > 0 && threads->start_ts[utid] == NULL_INT &&
            !*VEC_AT(kernel->pass->arena, &has_turned, utid))
            kernel_add(kernel, (KernelEvent){threads->first_ts[utid], (int32_t)threads->tid[utid], 0, KERNEL_ARRIVE,
                                             .cpu = (uint16_t)(kernel->sampled_cpus_plus_1.at[utid] - 1)});
    if (kernel->events.count > count)
        sort_records(kernel->pass->arena, kernel->events.at, kernel->events.count, sizeof(KernelEvent));
}

void kernel_add_switch_record(Kernel *kernel, KernelEvent in, bool leaves, bool is_preempted, const int32_t *other) {
    uint8_t kind = other ? KERNEL_SWITCH : leaves ? KERNEL_LEAVE : KERNEL_ARRIVE;
    if (leaves || !other)
        kernel_add(kernel, (KernelEvent){in.ts, in.tid, other ? *other : 0, kind,
                                         is_preempted ? STATE_READY : STATE_EXITED_IF_EXITING, in.cpu, .value = 1});
}

void kernel_finish(Kernel *kernel) {
    Pass *pass = kernel->pass;
    Trace *trace = pass->trace;
    Replay replay = {
        kernel, {pass->arena, trace, pass->source, kernel->sees_some}, .slices = kernel_slices_new(kernel)};
    kernel_resolve_tasks(kernel);
    if (kernel->sees_some && (pass->parts & PART(SCHED))) first_arrivals_add(kernel);
    for (size_t i = 0; i < kernel->events.count; i++) event_take(&replay, &kernel->events.at[i]);
    kernel_slices_close_open(&replay.slices);
    full_buffers_stop(&replay);
    if (replay.sched.switches > 0 || (kernel->sees_some && replay.sched.threads.count > 0))
        sched_finish(&replay.sched, kernel->seen.end_ts);
    int64_t *cpu_count = &trace->source.cpu_count[pass->source];
    if (replay.running_plus_1.count > 0) *cpu_count = MAX(*cpu_count, (int64_t)replay.running_plus_1.count);
    if (kernel->events.count > 0) processes_name_by_threads(trace, pass->source);
    arena_release(pass->arena, kernel->events.at);
}

void kernel_close(Kernel *kernel) {
    kernel_finish(kernel);
    processes_name_by_threads(kernel->pass->trace, kernel->pass->source);
    pass_set_bounds(kernel->pass, kernel->seen);
}
