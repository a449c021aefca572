#include "decode/linux_kernel.h"

#include <inttypes.h>

#include "decode/trace_event.h"
#include "model/async.h"
#include "model/threads.h"

Kernel *kernel_new(Pass *pass) {
    Kernel *kernel = ARENA_NEW(pass->arena, Kernel);
    *kernel = (Kernel){pass, .task_indexes.arena = pass->arena, .core_names.arena = pass->arena, .seen = SPAN_UNSEEN};
    return kernel;
}

KernelTask *kernel_task(Kernel *kernel, int64_t tid) {
    uint32_t *index = map_at(&kernel->task_indexes, 0, (uint64_t)tid);
    if (*index == NONE) {
        *index = (uint32_t)kernel->tasks.count;
        *VEC_ADD(kernel->pass->arena, &kernel->tasks) = (KernelTask){NULL_INT};
    }
    return &kernel->tasks.at[*index];
}

void kernel_name_task(Kernel *kernel, int64_t tid, Bytes name) {
    Strings *strings = &kernel->pass->trace->strings;
    if (tid <= 0 || name.size == 0 || !(kernel->pass->parts & PART_BASE)) return;
    KernelTask *task = kernel_task(kernel, tid);
    if (!bytes_equal(name, strings_bytes(strings, task->name))) task->name = strings_add(strings, name);
}

void kernel_clone_task(Kernel *kernel, int64_t parent_tid, int64_t tid, uint64_t flags) {
    enum { CLONES_THREAD = 0x10000 };
    int64_t pid = flags & CLONES_THREAD ? kernel_task(kernel, parent_tid)->pid : tid;
    if (pid > 0) kernel_task(kernel, tid)->pid = pid;
}

static uint32_t kernel_process(Kernel *kernel, int64_t pid, int64_t ts) {
    Trace *trace = kernel->pass->trace;
    uint32_t upid = process_at(trace, kernel->pass->source, pid, ts);
    if (pid == 0 && !trace->process.name[upid]) trace->process.name[upid] = trace_intern(trace, "Idle");
    return upid;
}

uint32_t kernel_thread(Kernel *kernel, int64_t tid, int64_t ts) {
    if (tid < 0) return NONE;
    Trace *trace = kernel->pass->trace;
    uint32_t utid = kernel->knows_lifetimes ? machine_thread_find(trace, kernel->pass->source, tid, ts) : NONE;
    if (utid == NONE)
        utid = thread_at(trace, kernel_process(kernel, tid == 0 ? 0 : kernel_task(kernel, tid)->pid, ts), tid, ts);
    if (!trace->thread.name[utid] && tid > 0) trace->thread.name[utid] = kernel_task(kernel, tid)->name;
    thread_seen(trace, utid, ts, ts);
    return utid;
}

void kernel_add_core_reading(Kernel *kernel, int64_t ts, int64_t cpu, const char *what, double value) {
    Pass *pass = kernel->pass;
    if (cpu < 0 || cpu >= NULL_U16) return;
    uint32_t *name = map_at(&kernel->core_names, (uint32_t)cpu, (uintptr_t)what);
    if (*name == NONE) *name = trace_intern(pass->trace, text_format(pass->arena, "CPU %" PRId64 " %s", cpu, what));
    kernel_add(kernel, (KernelEvent){ts, NO_TID, 0, KERNEL_READING, .cpu = NULL_U16, *name, .value = value});
}

void kernel_add_frequency(Kernel *kernel, int64_t ts, int64_t cpu, int64_t khz) {
    if (khz != NULL_INT) kernel_add_core_reading(kernel, ts, cpu, "frequency (kHz)", (double)khz);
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
    Str category;
} Replay;

static void switch_take(Replay *replay, const KernelEvent *event, uint32_t utid) {
    Kernel *kernel = replay->kernel;
    bool wanted = kernel->pass->parts & PART_SCHED, is_whole = event->kind == KERNEL_SWITCH;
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
    if (at.from_state == STATE_EXITED && at.from_utid != NONE) kernel->pass->trace->thread.end_ts[at.from_utid] = at.ts;
    if (wanted) sched_switch(&replay->sched, at);
}

/* A thread that is traced by itself is not seen to leave its core for the last time. */
static void exit_take(Replay *replay, const KernelEvent *event, uint32_t utid) {
    Trace *trace = replay->kernel->pass->trace;
    uint32_t upid = trace->thread.upid[utid];
    *VEC_AT(replay->kernel->pass->arena, &replay->is_exiting, utid) = true;
    trace->thread.end_ts[utid] = MAX(trace->thread.end_ts[utid], event->ts);
    if (trace->process.pid[upid] == event->tid)
        trace->process.end_ts[upid] = MAX(trace->process.end_ts[upid], event->ts);
    if (replay->kernel->sees_some &&
        (event->cpu == NULL_U16 ||
         *VEC_AT(replay->kernel->pass->arena, &replay->running_plus_1, event->cpu) == utid + 1))
        switch_take(replay, &(KernelEvent){event->ts, event->tid, 0, KERNEL_LEAVE, STATE_EXITED, event->cpu}, utid);
}

static void marker_take(Replay *replay, const KernelEvent *event, uint32_t utid) {
    Pass *pass = replay->kernel->pass;
    bool of_process = event->kind == KERNEL_READING || event->kind >= KERNEL_ASYNC_BEGIN;
    uint32_t upid = of_process ? kernel_process(replay->kernel, event->other, event->ts) : NONE;
    if (!(pass->parts & PART_SLICES) || (!of_process && utid == NONE)) return;
    SliceBuilder *slices = pass->slices;
    SliceLabel label = {replay->category, event->name, NONE};
    if (event->kind == KERNEL_READING)
        slices_count(slices, slices_counter_track(slices, upid, event->name), event->ts, event->value);
    else if (of_process)
        async_add(slices, (AsyncEdge){event->ts, id_combine(event->id, upid), upid, label,
                                      event->kind == KERNEL_ASYNC_BEGIN ? ASYNC_BEGIN : ASYNC_END});
    else
        trace_event_take(slices, &(TraceEvent){"BEi"[event->kind - KERNEL_BEGIN], .ts = event->ts,
                                               .track = trace_event_track(slices, utid), label});
}

/* A thread that is traced by itself was running when its recording began, if the first that it does is leave, or if it
 * was there already, is sampled and never switches. */
static void first_arrivals_add(Kernel *kernel) {
    const ThreadTable *threads = &kernel->pass->trace->thread;
    VEC(bool) has_turned = {0};
    size_t count = kernel->events.count;
    for (size_t i = 0; i < count; i++) {
        KernelEvent event = kernel->events.at[i];
        if (event.tid <= 0 || (event.kind != KERNEL_LEAVE && event.kind != KERNEL_ARRIVE && event.kind != KERNEL_EXIT))
            continue;
        uint32_t utid = kernel_thread(kernel, event.tid, event.ts);
        bool *turned = VEC_AT(kernel->pass->arena, &has_turned, utid);
        if (!*turned && event.kind != KERNEL_ARRIVE && threads->start_ts[utid] == NULL_INT &&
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
        kernel, {pass->arena, trace, pass->source, kernel->sees_some}, .category = trace_intern(trace, "atrace")};
    sort_records(pass->arena, kernel->events.at, kernel->events.count, sizeof(KernelEvent));
    if (kernel->sees_some && (pass->parts & PART_SCHED)) first_arrivals_add(kernel);
    for (size_t i = 0; i < kernel->events.count; i++) {
        const KernelEvent *event = &kernel->events.at[i];
        if (event->kind == KERNEL_SWITCH && event->value != 0 && kernel->has_switch_events) continue;
        uint32_t utid = event->tid == RUNNING_TID ? *VEC_AT(pass->arena, &replay.running_plus_1, event->cpu) - 1
                                                  : kernel_thread(kernel, event->tid, event->ts);
        if (event->kind <= KERNEL_ARRIVE) {
            switch_take(&replay, event, utid);
        } else if (event->kind == KERNEL_WAKE) {
            uint32_t woken = kernel_thread(kernel, event->other, event->ts);
            if (pass->parts & PART_SCHED)
                sched_wake(&replay.sched, event->ts, woken, utid == woken || thread_is_idle(trace, utid) ? NONE : utid);
        } else if (event->kind == KERNEL_GAP) {
            *VEC_AT(pass->arena, &replay.running_plus_1, event->cpu) = 0;
        } else if (event->kind == KERNEL_EXIT) {
            if (utid != NONE) exit_take(&replay, event, utid);
        } else {
            marker_take(&replay, event, utid);
        }
    }
    if (replay.sched.switches > 0) sched_finish(&replay.sched, kernel->seen.end_ts);
    int64_t *cpu_count = &trace->source.cpu_count[pass->source];
    if (replay.running_plus_1.count > 0) *cpu_count = MAX(*cpu_count, (int64_t)replay.running_plus_1.count);
    if (kernel->events.count > 0) processes_name_by_threads(trace, pass->source);
    arena_release(pass->arena, kernel->events.at);
}

void kernel_close(Kernel *kernel) {
    kernel_finish(kernel);
    processes_name_by_threads(kernel->pass->trace, kernel->pass->source);
    pass_bound(kernel->pass, kernel->seen);
}
