/* What the Linux kernel tells of a machine, whether ftrace, Perfetto or perf brought it. Events come a core at a time,
 * and a thread's process is often told late, so they are kept until kernel_finish() takes them in time order. */
#pragma once

#include "base/lines.h"
#include "decode/pass/pass.h"
#include "model/sched.h"
#include "model/scope.h"

typedef enum {
    KERNEL_SWITCH, /* from `tid`, which leaves in `state`, to `other`, which has the `name` */
    KERNEL_LEAVE,  /* these two are for a trace that sees only some threads */
    KERNEL_ARRIVE,
    KERNEL_STATE,   /* for a kernel that tells of one thread at a time: `tid` is now in `state` */
    KERNEL_ASLEEP,  /* as KERNEL_STATE, but it counts only before the thread's first switch */
    KERNEL_WAKE,    /* of `other`, which has the `name`, by `tid` */
    KERNEL_BLOCKER, /* the thread `other` was last blocked in the function `name` */
    KERNEL_PAUSE,   /* no switch is recorded for a while */
    KERNEL_GAP,     /* events of this core were lost */

    KERNEL_TASK,    /* see kernel_see_task() */
    KERNEL_PROCESS, /* see kernel_describe_process() */
    KERNEL_BIRTH,   /* of `other` by `tid` */
    KERNEL_EXEC,    /* by `tid`, which was `other` before */
    KERNEL_EXIT,
    KERNEL_FREE, /* of a thread that has exited */

    KERNEL_CALL_ENTER, /* a system call, by its `name`, or else its number in `other` */
    KERNEL_CALL_EXIT,
    KERNEL_FUNCTION_ENTER,
    KERNEL_FUNCTION_EXIT,
    KERNEL_FUNCTION, /* a whole call, which lasts `dur`; its `state` is 1 if that is a guess */

    KERNEL_RESIDENT, /* a reading of the address space `other`, which is the thread's own if `state` is 1 */
    KERNEL_READING,  /* of the process `other`, of the machine for 0, or OF_THREAD or OF_ITS_PROCESS */
    KERNEL_BEGIN,    /* a thread's slice; its process is `other`, if that is above 0 */
    KERNEL_END,
    KERNEL_INSTANT,
    KERNEL_ASYNC_BEGIN, /* a slice of the process `other` */
    KERNEL_ASYNC_END,
    KERNEL_TRACK_BEGIN, /* a slice on the track of kernel_track_id(), which is owned as a reading is */
    KERNEL_TRACK_END,
    KERNEL_TRACK_INSTANT,
} KernelEventKind;

/* The second, and either in a switch, is the thread that the core's last switch brought. */
enum { NO_TID = -1, RUNNING_TID = -2 };

/* In place of a pid: the event's own thread, and that thread's process. */
enum { OF_THREAD = -1, OF_ITS_PROCESS = -2 };

/* Slices with different cookies may overlap. */
static inline uint64_t kernel_track_id(Str name, uint32_t cookie) { return (uint64_t)cookie << 32 | name; }

typedef struct {
    int64_t ts;
    int32_t tid, other;
    uint8_t kind, state;
    uint16_t cpu;
    Str name;
    union {
        double value; /* of a reading; 1 for a switch that only perf's record tells */
        uint64_t id;  /* of an asynchronous slice, within its process */
        int64_t dur;
    };
} KernelEvent;

/* What is known of a tid. Where it is reused, `pid` and `name` count for its last thread only. */
typedef struct {
    int64_t pid; /* NULL_INT if not known */
    Str name;
    bool is_idle; /* it stands for tid 0 */

    bool is_seen; /* the rest is linux_kernel_tasks.c's */
    int32_t seen_pid;
    Str seen_name;
    int64_t seen_ts;
    uint32_t lifetime;
} KernelTask;

typedef struct KernelLifetime KernelLifetime;

/* The records in one core's buffer. */
typedef struct {
    int64_t count, last_ts, longest_gap;
    bool is_cut; /* the file lacks its later records */
} KernelCore;

typedef struct {
    Pass *pass;
    VEC(KernelEvent) events;
    Map task_indexes; /* by tid */
    VEC(KernelTask) tasks;
    VEC(KernelLifetime) lifetimes;
    IntVec wide_ids; /* see kernel_narrow_id() */
    Map core_names;
    VEC(KernelCore) cores;
    IndexVec sampled_cpus_plus_1; /* by thread: a core that it was seen to run on */
    Span seen;
    bool knows_lifetimes;   /* its reader has told them to machine_thread_add() */
    bool is_resolved;       /* see kernel_resolve_tasks() */
    bool has_switch_events; /* from the tracepoint, which perf's own records would repeat */
    bool sees_some;         /* it has KERNEL_LEAVE or KERNEL_ARRIVE, and then switches are not taken */
} Kernel;

Kernel *kernel_new(Pass *pass);

/* The pointer holds until the next call. */
KernelTask *kernel_task(Kernel *kernel, int64_t tid);

/* For a name that comes with no time. Returns it, or STR_NULL if this pass needs no names. */
Str kernel_name_task(Kernel *kernel, int64_t tid, Bytes name);

typedef enum {
    SEEN_THEN,    /* in an event */
    SEEN_LATER,   /* looked up when the event was printed, so it may be of the tid's next thread */
    SEEN_RENAMED, /* as it takes a new name, which is its process's too if it is the leader */
    SEEN_LISTED,  /* in a list of threads; this and the last give it a row even if it does nothing */
} TaskSeenAs;

/* At `ts`, the thread of this tid has this process and name. A pid under 1 and an empty name say nothing. Another pid
 * than before means another thread. */
void kernel_see_task(Kernel *kernel, int64_t ts, int32_t tid, int64_t pid, Bytes name, TaskSeenAs task_seen);

/* A row in a list of processes. The parent may be 0, and the texts STR_NULL. */
void kernel_describe_process(Kernel *kernel, int64_t ts, int32_t pid, int32_t parent_pid, Str name, Str cmdline);

/* For another kernel, whose ids have 64 bits and whose pids are no tids: what stands for an id in all other calls. */
int32_t kernel_narrow_id(Kernel *kernel, int64_t id, bool is_pid);

/* Works out which thread each tid means at each time, and puts `events` in time order. Call it after the last event;
 * kernel_finish() and text_events_deliver() do. */
void kernel_resolve_tasks(Kernel *kernel);

/* NONE for a negative tid. Before kernel_resolve_tasks(), it goes by the `pid` of kernel_task() alone. */
uint32_t kernel_thread(Kernel *kernel, int64_t tid, int64_t ts);
/* For a negative pid, the process of the threads that have no known one. */
uint32_t kernel_process(Kernel *kernel, int32_t pid, int64_t ts);

static inline void kernel_add(Kernel *kernel, KernelEvent event) {
    *VEC_ADD(kernel->pass->arena, &kernel->events) = event;
    kernel->sees_some |= event.kind == KERNEL_LEAVE || event.kind == KERNEL_ARRIVE;
    span_cover(&kernel->seen, event.ts);
}

static inline void kernel_see_running(Kernel *kernel, uint32_t utid, uint16_t cpu) {
    if (utid != NONE && cpu != NULL_U16) *VEC_AT(kernel->pass->arena, &kernel->sampled_cpus_plus_1, utid) = cpu + 1u;
}

/* For each record of a source that has a buffer of fixed size for each core. `cpu` is under LIMIT_CORES. */
static inline void kernel_see_core(Kernel *kernel, uint16_t cpu, int64_t ts) {
    KernelCore *core = VEC_AT(kernel->pass->arena, &kernel->cores, cpu);
    if (core->count++ == 0) core->last_ts = ts;
    core->longest_gap = MAX(core->longest_gap, ts - core->last_ts);
    core->last_ts = MAX(core->last_ts, ts);
}

/* What a tracepoint tells, for a reader that has its bytes. */
typedef enum {
    MEANS_NOTHING,
    MEANS_SWITCH,
    MEANS_WAKE,
    MEANS_EXIT,
    MEANS_LIFETIME, /* another step in the life of a thread */
    MEANS_CALL,     /* a system call; kernel_add_printed() needs only its `id` */
    MEANS_OTHER,    /* something else that kernel_add_printed() reads from `name=value` fields */
} KernelMeaning;

KernelMeaning kernel_meaning(Bytes name);

/* In a tracepoint's common flags. A wake-up from an interrupt is not the doing of the thread that was running. */
enum { KERNEL_IN_INTERRUPT = 0x08 | 0x10 | 0x40 };

static inline int32_t kernel_tid(int64_t id) { return id < 0 || id > INT32_MAX ? NO_TID : (int32_t)id; }

/* In these, `in` has the time, the core and the thread that does it. */
static inline void kernel_add_switch(Kernel *kernel, KernelEvent in, uint8_t state, int32_t to_tid, Bytes to_name) {
    kernel->has_switch_events = true;
    kernel_add(kernel, (KernelEvent){in.ts, in.tid, to_tid, KERNEL_SWITCH, state, in.cpu,
                                     kernel_name_task(kernel, to_tid, to_name)});
}

static inline void kernel_add_wake(Kernel *kernel, KernelEvent in, int32_t tid, Bytes name) {
    kernel_add(kernel,
               (KernelEvent){in.ts, in.tid, tid, KERNEL_WAKE, .cpu = in.cpu, kernel_name_task(kernel, tid, name)});
}

/* `function` may be empty. */
void kernel_add_blocker(Kernel *kernel, KernelEvent in, int32_t tid, Bytes function, bool is_io);

/* The first two are from `task_newtask`. `sched_process_fork` and perf's record do not tell a thread from a process. */
typedef enum { BIRTH_OF_THREAD, BIRTH_OF_PROCESS, BIRTH_BY_FORK, BIRTH_BY_RECORD } KernelBirth;

static inline KernelBirth kernel_birth_of(uint64_t clone_flags) {
    enum { CLONES_THREAD = 0x10000 };
    return clone_flags & CLONES_THREAD ? BIRTH_OF_THREAD : BIRTH_OF_PROCESS;
}

/* With an empty name, the new thread has its parent's. */
void kernel_add_birth(Kernel *kernel, KernelEvent in, int32_t tid, Bytes name, KernelBirth birth);

/* perf's record of a birth, which has the processes of both threads. */
void kernel_add_fork_record(Kernel *kernel, KernelEvent in, int32_t parent_pid, int32_t tid, int32_t pid);

void kernel_add_exit(Kernel *kernel, KernelEvent in, int32_t tid);

/* perf's record of a thread that leaves or arrives. One of a whole core also has the `other` thread; else NULL. */
void kernel_add_switch_record(Kernel *kernel, KernelEvent in, bool leaves, bool is_preempted, const int32_t *other);

/* A reading such as "CPU 2 frequency (kHz)". */
void kernel_add_core_reading(Kernel *kernel, int64_t ts, int64_t cpu, const char *what, double value);
void kernel_add_frequency(Kernel *kernel, int64_t ts, int64_t cpu, int64_t khz);
void kernel_add_gpu_frequency(Kernel *kernel, int64_t ts, int64_t gpu, double khz);
/* For pid 0, of all processes. */
void kernel_add_gpu_memory(Kernel *kernel, int64_t ts, int64_t gpu, int32_t pid, double bytes);
void kernel_add_idle(Kernel *kernel, int64_t ts, int64_t cpu, int64_t state);
void kernel_add_limits(Kernel *kernel, int64_t ts, int64_t cpu, double least_khz, double most_khz);

/* A reading whose time and owner are in `in`. Its name is `subject` and then `what`, and either may be empty. */
void kernel_add_reading(Kernel *kernel, KernelEvent in, Bytes subject, const char *what, double value);

/* The entry to a system call, or the exit. It goes by its name, without `sys_`, or with none by its number. */
void kernel_add_call(Kernel *kernel, KernelEvent in, bool exits, Bytes name, int64_t number);

/* What a program wrote to `trace_marker`. False unless it is in one of atrace's forms. */
bool kernel_add_marker(Kernel *kernel, int64_t ts, int32_t tid, Bytes text);

/* Adds a marker from a driver's tracepoint, which has it in fields. `phase` is atrace's letter. */
bool kernel_add_driver_marker(Kernel *kernel, int64_t ts, int32_t tid, int64_t phase, int32_t pid, Bytes name,
                              int64_t value);

/* An event as the kernel or trace-cmd prints it. `in` has its time, core and thread, and a `state` of 1 if it came in
 * an interrupt. False if it means nothing here. */
bool kernel_add_printed(Kernel *kernel, KernelEvent in, Bytes name, Bytes text);

/* The state in which a thread leaves a core, from the kernel's bits. Some mean dead in one version and idle in
 * another: they give STATE_EXITED_IF_EXITING, which kernel_finish() settles. */
enum { STATE_EXITED_IF_EXITING = STATE_EXITED + 1 };
uint8_t kernel_state_of(int64_t bits);
/* The same from the letters that the kernel prints for them. */
uint8_t kernel_state_of_text(Bytes text);

/* Returns the name of the function that holds an address, or nothing. The symbols are loaded on first use. */
static inline Bytes kernel_function_name(KernelSymbols *symbols, uint64_t address) {
    enum { MOST_BYTES = 512 }; /* the kernel's own limit */
    kernel_symbols_load(symbols);
    const ListedFunction *function = function_list_find(&symbols->functions, address);
    return function ? (Bytes){function->name.at, MIN(function->name.size, MOST_BYTES)} : (Bytes){0};
}

/* Ends at `ts` the system calls, functions or interrupts that are under way on a track when the trace ends. */
void kernel_close_calls(Pass *pass, uint32_t track, int64_t ts);

/* Also names the source's threads and processes. */
void kernel_finish(Kernel *kernel);

/* Finishes the kernel of a source that has nothing more to add, and sets the bounds of that source. */
void kernel_close(Kernel *kernel);
