/* What the Linux kernel tells of a machine, whether ftrace, Perfetto or perf brought it. Events come a core at a time,
 * and a thread's process is often told late, so they are kept until kernel_finish() takes them in time order. */
#pragma once

#include "base/lines.h"
#include "decode/pass.h"
#include "model/sched.h"
#include "model/scope.h"

typedef enum {
    KERNEL_SWITCH, /* from `tid`, which leaves in `state`, to `other` */
    KERNEL_LEAVE,  /* these two are for a trace that sees only some threads */
    KERNEL_ARRIVE,
    KERNEL_WAKE, /* of `other` by `tid` */
    KERNEL_EXIT,
    KERNEL_GAP,     /* events of this core were lost */
    KERNEL_READING, /* of the process `other`; of the machine for 0 */
    KERNEL_BEGIN,   /* a thread's slice */
    KERNEL_END,
    KERNEL_INSTANT,
    KERNEL_ASYNC_BEGIN, /* a slice of the process `other` */
    KERNEL_ASYNC_END,
} KernelEventKind;

/* The second, and either in a switch, is the thread that the core's last switch brought. */
enum { NO_TID = -1, RUNNING_TID = -2 };

typedef struct {
    int64_t ts;
    int32_t tid, other;
    uint8_t kind, state;
    uint16_t cpu;
    Str name;
    union {
        double value; /* of a reading; 1 for a switch that only perf's record tells */
        uint64_t id;  /* of an asynchronous slice, within its process */
    };
} KernelEvent;

typedef struct {
    int64_t pid; /* NULL_INT if not known */
    Str name;
} KernelTask;

typedef struct {
    Pass *pass;
    VEC(KernelEvent) events;
    Map task_indexes; /* by tid */
    VEC(KernelTask) tasks;
    Map core_names;
    IndexVec sampled_cpus_plus_1; /* by thread: a core that it was seen to run on */
    Span seen;
    bool knows_lifetimes;   /* its reader has told them to machine_thread_add() */
    bool has_switch_events; /* from the tracepoint, which perf's own records would repeat */
    bool sees_some;         /* it has KERNEL_LEAVE or KERNEL_ARRIVE, and then switches are not taken */
} Kernel;

Kernel *kernel_new(Pass *pass);

/* What is known of a tid. It holds until the next call. */
KernelTask *kernel_task(Kernel *kernel, int64_t tid);
void kernel_name_task(Kernel *kernel, int64_t tid, Bytes name);

/* Gives a new task its process, by the flags of clone(). */
void kernel_clone_task(Kernel *kernel, int64_t parent_tid, int64_t tid, uint64_t flags);

/* Once processes are known. NONE for a negative tid. */
uint32_t kernel_thread(Kernel *kernel, int64_t tid, int64_t ts);

static inline void kernel_add(Kernel *kernel, KernelEvent event) {
    *VEC_ADD(kernel->pass->arena, &kernel->events) = event;
    kernel->sees_some |= event.kind == KERNEL_LEAVE || event.kind == KERNEL_ARRIVE;
    span_cover(&kernel->seen, event.ts);
}

static inline void kernel_see_running(Kernel *kernel, uint32_t utid, uint16_t cpu) {
    if (utid != NONE && cpu != NULL_U16) *VEC_AT(kernel->pass->arena, &kernel->sampled_cpus_plus_1, utid) = cpu + 1u;
}

/* The tracepoints that mean something here. */
typedef enum {
    MEANS_NOTHING,
    MEANS_SWITCH,
    MEANS_WAKE,
    MEANS_EXIT,
    MEANS_CLONE,
    MEANS_FREQUENCY,
    MEANS_LIMITS,
    MEANS_IDLE
} KernelMeaning;

KernelMeaning kernel_meaning(Bytes name);

/* In a tracepoint's common flags. A wake-up from an interrupt is not the doing of the thread that was running. */
enum { KERNEL_IN_INTERRUPT = 0x08 | 0x10 | 0x40 };

static inline int32_t kernel_tid(int64_t id) { return id < 0 || id > INT32_MAX ? NO_TID : (int32_t)id; }

/* In these, `in` has the time, the core and the thread that does it. */
static inline void kernel_add_switch(Kernel *kernel, KernelEvent in, uint8_t state, int32_t to_tid, Bytes to_name) {
    kernel_name_task(kernel, to_tid, to_name);
    kernel->has_switch_events = true;
    kernel_add(kernel, (KernelEvent){in.ts, in.tid, to_tid, KERNEL_SWITCH, state, in.cpu});
}

static inline void kernel_add_wake(Kernel *kernel, KernelEvent in, int32_t tid, Bytes name) {
    kernel_name_task(kernel, tid, name);
    kernel_add(kernel, (KernelEvent){in.ts, in.tid, tid, KERNEL_WAKE, .cpu = in.cpu});
}

/* perf's record of a thread that leaves or arrives. One of a whole core also has the `other` thread; else NULL. */
void kernel_add_switch_record(Kernel *kernel, KernelEvent in, bool leaves, bool is_preempted, const int32_t *other);

/* A reading such as "CPU 2 frequency (kHz)". */
void kernel_add_core_reading(Kernel *kernel, int64_t ts, int64_t cpu, const char *what, double value);
void kernel_add_frequency(Kernel *kernel, int64_t ts, int64_t cpu, int64_t khz);
void kernel_add_idle(Kernel *kernel, int64_t ts, int64_t cpu, int64_t state);
void kernel_add_limits(Kernel *kernel, int64_t ts, int64_t cpu, double least_khz, double most_khz);

static inline void kernel_add_exit(Kernel *kernel, KernelEvent in, int32_t tid) {
    kernel_add(kernel, (KernelEvent){in.ts, tid, 0, KERNEL_EXIT, .cpu = in.cpu});
}

/* What a program wrote to `trace_marker`. False unless it is in one of atrace's forms. */
bool kernel_add_marker(Kernel *kernel, int64_t ts, int32_t tid, Bytes text);

/* An event as the kernel or trace-cmd prints it. `in` has its time, core and thread. */
void kernel_add_printed(Kernel *kernel, KernelEvent in, Bytes name, Bytes text);

/* The state in which a thread leaves a core, from the kernel's bits. Some mean dead in one version and idle in
 * another: they give STATE_EXITED_IF_EXITING, which kernel_finish() settles. */
enum { STATE_EXITED_IF_EXITING = STATE_EXITED + 1 };
uint8_t kernel_state_of(int64_t bits);

/* Also names the source's threads and processes. */
void kernel_finish(Kernel *kernel);

/* The same, for a source that has nothing to add: its bounds are then set. */
void kernel_close(Kernel *kernel);
