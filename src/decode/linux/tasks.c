/* Which thread and process a tid means at each time. The kernel reuses ids, and tells of births, exits and processes in
 * any order, so what it tells is kept as events. One walk over those in time order then cuts each tid into lifetimes. A
 * process lives as long as the lifetime of its leader, the thread whose tid is the pid. */
#include "base/units.h"
#include "decode/linux/kernel.h"
#include "model/threads.h"

struct KernelLifetime {
    Span span;               /* in which the tid means this thread */
    int64_t start_ts;        /* of its birth, or NULL_INT */
    int64_t described_ts;    /* when a list of processes first had it, or NULL_INT */
    int32_t tid, marker_pid; /* the latter is what its first marker, at `marker_ts`, gives as its process, or 0 */
    uint32_t earlier, later; /* the other lifetimes of the tid */
    uint32_t sibling;        /* leads to the leader, or else to one thread of the same process */
    uint32_t parent;         /* a thread of the process that started it, or NONE */
    uint32_t open_markers;
    uint32_t utid_plus_1; /* the row that it was last given, or 0 */
    int64_t marker_ts;
    Str name, process_name, cmdline;
    uint8_t births; /* a bit for each KernelBirth that has told of it */
    bool is_leader, is_listed, has_run, is_exiting, is_dead, is_freed;
};

KernelTask *kernel_task(Kernel *kernel, int64_t tid) {
    uint32_t *index = map_at(&kernel->task_indexes, 0, (uint64_t)tid);
    if (*index == NONE) {
        *index = (uint32_t)kernel->tasks.count;
        *VEC_ADD(kernel->pass->arena, &kernel->tasks) = (KernelTask){NULL_INT, .lifetime = NONE};
    }
    return &kernel->tasks.at[*index];
}

static Str name_intern(Kernel *kernel, Str likely, Bytes name) {
    Strings *strings = &kernel->pass->trace->strings;
    if (name.size == 0 || !(kernel->pass->parts & PART(BASE))) return STR_NULL;
    return bytes_equal(name, strings_bytes(strings, likely)) ? likely : strings_add(strings, name);
}

Str kernel_name_task(Kernel *kernel, int64_t tid, Bytes name) {
    if (tid <= 0 || name.size == 0 || !(kernel->pass->parts & PART(BASE))) return STR_NULL;
    KernelTask *task = kernel_task(kernel, tid);
    return task->name = name_intern(kernel, task->name, name);
}

static void fact_add(Kernel *kernel, KernelEvent fact) {
    fact.cpu = NULL_U16;
    if (fact.tid > 0) *VEC_ADD(kernel->pass->arena, &kernel->events) = fact;
}

void kernel_see_task(Kernel *kernel, int64_t ts, int32_t tid, int64_t pid, Bytes name, TaskSeenAs task_seen) {
    if (tid <= 0) return;
    KernelTask *task = kernel_task(kernel, tid);
    KernelEvent fact = {ts,
                        tid,
                        MAX(kernel_tid(pid), 0),
                        KERNEL_TASK,
                        (uint8_t)task_seen,
                        .name = name_intern(kernel, task_seen == SEEN_LATER ? task->seen_name : task->name, name)};
    if (fact.other == 0 && !fact.name && task_seen != SEEN_LISTED) return;
    Str *last_name = task_seen == SEEN_LATER ? &task->seen_name : &task->name;
    bool repeats = task->is_seen && ts >= task->seen_ts && (fact.other == 0 || fact.other == task->seen_pid) &&
                   (!fact.name || fact.name == *last_name);
    if (repeats && task_seen <= SEEN_LATER) return;
    if (!task->is_seen || ts < task->seen_ts) task->seen_pid = 0;
    task->is_seen = true;
    task->seen_ts = ts;
    if (fact.other > 0) task->seen_pid = fact.other;
    if (fact.name) *last_name = fact.name;
    fact_add(kernel, fact);
}

void kernel_describe_process(Kernel *kernel, int64_t ts, int32_t pid, int32_t parent_pid, Str name, Str cmdline) {
    fact_add(kernel, (KernelEvent){ts, pid, parent_pid, KERNEL_PROCESS, .name = name, .id = cmdline});
}

void kernel_add_birth(Kernel *kernel, KernelEvent in, int32_t tid, Bytes name, KernelBirth birth) {
    if (tid <= 0) return;
    kernel_task(kernel, tid)->is_seen = false;
    kernel_add(kernel, (KernelEvent){in.ts, in.tid, tid, KERNEL_BIRTH, (uint8_t)birth, in.cpu,
                                     kernel_name_task(kernel, tid, name)});
}

void kernel_add_fork_record(Kernel *kernel, KernelEvent in, int32_t parent_pid, int32_t tid, int32_t pid) {
    kernel_see_task(kernel, in.ts, in.tid, parent_pid, (Bytes){0}, SEEN_THEN);
    kernel_add_birth(kernel, in, tid, (Bytes){0}, BIRTH_BY_RECORD);
    kernel_see_task(kernel, in.ts, tid, pid, (Bytes){0}, SEEN_THEN);
}

void kernel_add_exit(Kernel *kernel, KernelEvent in, int32_t tid) {
    kernel_task(kernel, tid)->is_seen = false;
    kernel_add(kernel, (KernelEvent){in.ts, tid, 0, KERNEL_EXIT, .cpu = in.cpu});
}

enum { FIRST_ALIAS = 1 << 30 };

int32_t kernel_narrow_id(Kernel *kernel, int64_t id, bool is_pid) {
    if (id < (is_pid ? 1 : FIRST_ALIAS)) return kernel_tid(id);
    uint32_t *index = map_at(&kernel->task_indexes, 1 + is_pid, (uint64_t)id);
    if (*index == NONE) {
        *index = (uint32_t)kernel->wide_ids.count;
        *VEC_ADD(kernel->pass->arena, &kernel->wide_ids) = id;
    }
    return kernel_tid((int64_t)FIRST_ALIAS + *index);
}

static int64_t id_widen(const Kernel *kernel, int64_t id) {
    return id >= FIRST_ALIAS && (size_t)(id - FIRST_ALIAS) < kernel->wide_ids.count
               ? kernel->wide_ids.at[id - FIRST_ALIAS]
               : id;
}

/* Makes a lifetime the latest of its tid. */
static uint32_t lifetime_add(Kernel *kernel, int32_t tid, int64_t from_ts) {
    KernelTask *task = kernel_task(kernel, tid);
    uint32_t index = (uint32_t)kernel->lifetimes.count, earlier = task->lifetime;
    *VEC_ADD(kernel->pass->arena, &kernel->lifetimes) =
        (KernelLifetime){{from_ts, INT64_MAX}, NULL_INT, NULL_INT, tid, 0, earlier, NONE, index, NONE};
    if (earlier != NONE) {
        KernelLifetime *all = kernel->lifetimes.at;
        all[index].span.start_ts = MAX(from_ts, all[earlier].span.start_ts + 1);
        all[earlier].span.end_ts = all[index].span.start_ts - 1;
        all[earlier].later = index;
    }
    return task->lifetime = index;
}

/* During the walk, the latest lifetime; after it, one near the last that was asked for. */
static uint32_t lifetime_of(Kernel *kernel, int32_t tid) {
    uint32_t index = kernel_task(kernel, tid)->lifetime;
    return index != NONE ? index : lifetime_add(kernel, tid, INT64_MIN);
}

static uint32_t lifetime_succeed(Kernel *kernel, int32_t tid, int64_t ts) {
    lifetime_of(kernel, tid);
    return lifetime_add(kernel, tid, ts);
}

static uint32_t lifetime_near(Kernel *kernel, KernelTask *task, int64_t ts) {
    const KernelLifetime *all = kernel->lifetimes.at;
    uint32_t index = task->lifetime;
    while (ts < all[index].span.start_ts) index = all[index].earlier;
    while (ts > all[index].span.end_ts) index = all[index].later;
    return task->lifetime = index;
}

static uint32_t lifetime_at(Kernel *kernel, int32_t tid, int64_t ts) {
    lifetime_of(kernel, tid);
    return lifetime_near(kernel, kernel_task(kernel, tid), ts);
}

/* The lifetime that stands for the thread's process: its leader, if that is known. */
static uint32_t group_of(Kernel *kernel, uint32_t index) {
    KernelLifetime *all = kernel->lifetimes.at;
    while (all[index].sibling != index) index = all[index].sibling = all[all[index].sibling].sibling;
    return index;
}

/* A tid that was a thread of another process, or was freed, has been reused if it is now a pid. */
static uint32_t leader_of(Kernel *kernel, int32_t pid, int64_t ts) {
    uint32_t index = lifetime_of(kernel, pid);
    const KernelLifetime *lifetime = &kernel->lifetimes.at[index];
    if (lifetime->is_freed || (!lifetime->is_leader && lifetime->sibling != index))
        index = lifetime_add(kernel, pid, ts);
    kernel->lifetimes.at[index].is_leader = true;
    return index;
}

/* Puts the latest thread of a tid in a process. A thread never changes its process, so one that was in another, or is
 * older than this one, has left its tid to a new thread. */
static uint32_t process_join(Kernel *kernel, int32_t tid, int32_t pid, int64_t ts) {
    uint32_t index = lifetime_of(kernel, tid), group = group_of(kernel, index);
    KernelLifetime was = kernel->lifetimes.at[index], head = kernel->lifetimes.at[group];
    if (head.is_leader && head.tid == pid && head.later == NONE && !head.is_freed && !was.is_freed) return index;
    uint32_t leader = leader_of(kernel, pid, ts);
    if (tid == pid) return leader;
    int64_t leader_ts = kernel->lifetimes.at[leader].span.start_ts;
    if (head.is_leader || was.is_freed) {
        group = index = lifetime_add(kernel, tid, ts);
    } else if (was.span.start_ts < leader_ts) {
        group = index = lifetime_add(kernel, tid, leader_ts);
        kernel->lifetimes.at[index].name = was.name;
    } else if (head.span.start_ts < leader_ts) {
        group = index;
    }
    kernel->lifetimes.at[group].sibling = leader;
    return index;
}

static void task_take(Kernel *kernel, const KernelEvent *event) {
    uint32_t index = lifetime_of(kernel, event->tid), group = group_of(kernel, index);
    const KernelLifetime *all = kernel->lifetimes.at;
    bool birth_tells = all[index].births && all[group].is_leader && !all[index].is_dead;
    if (event->other > 0 && !(event->state == SEEN_LATER && birth_tells))
        index = process_join(kernel, event->tid, event->other, event->ts);
    KernelLifetime *lifetime = &kernel->lifetimes.at[index];
    if (event->name && (event->state != SEEN_LATER || !lifetime->name)) lifetime->name = event->name;
    lifetime->is_listed |= event->state >= SEEN_RENAMED;
    if (lifetime->is_listed && lifetime->described_ts == NULL_INT) lifetime->described_ts = event->ts;
    /* The kernel keeps only the start of a long name, and Android only its end. */
    const Trace *trace = kernel->pass->trace;
    if (event->state == SEEN_RENAMED &&
        !strstr(trace_text(trace, lifetime->process_name), trace_text(trace, event->name)))
        lifetime->process_name = STR_NULL;
}

/* Whether one name holds the other, as a process's name holds the short one of its thread. */
static bool names_agree(const Trace *trace, Str one, Str other) {
    return one && other &&
           (strstr(trace_text(trace, one), trace_text(trace, other)) ||
            strstr(trace_text(trace, other), trace_text(trace, one)));
}

/* Whether a row in a list of processes is of the pid's next holder. A process may take a new name or a new parent, but
 * hardly both between two lists, and neither once it is dead. */
static bool process_is_new(Kernel *kernel, uint32_t index, uint32_t parent, Str name) {
    const Trace *trace = kernel->pass->trace;
    const KernelLifetime *was = &kernel->lifetimes.at[index];
    if (!name || !(was->process_name || was->name) || names_agree(trace, name, was->process_name) ||
        names_agree(trace, name, was->name))
        return false;
    return was->is_dead ||
           (was->process_name && was->parent != NONE && parent != NONE && group_of(kernel, was->parent) != parent);
}

/* A process whose parent ends is given another, and the first is kept. */
static void process_take(Kernel *kernel, const KernelEvent *event) {
    uint32_t parent =
                 event->other > 0 && event->other != event->tid ? leader_of(kernel, event->other, event->ts) : NONE,
             index = leader_of(kernel, event->tid, event->ts);
    if (process_is_new(kernel, index, parent, event->name)) {
        index = lifetime_add(kernel, event->tid, event->ts);
        kernel->lifetimes.at[index].is_leader = true;
    }
    KernelLifetime *leader = &kernel->lifetimes.at[index];
    if (leader->parent == NONE) leader->parent = parent;
    if (leader->described_ts == NULL_INT) leader->described_ts = event->ts;
    if (event->name) leader->process_name = event->name;
    if (event->id) leader->cmdline = (Str)event->id;
}

/* Up to three kinds of event tell of one birth. */
static void birth_take(Kernel *kernel, const KernelEvent *event) {
    bool tells_kind = event->state == BIRTH_OF_THREAD || event->state == BIRTH_OF_PROCESS;
    uint8_t bit = (uint8_t)(1 << (tells_kind ? BIRTH_OF_THREAD : event->state));
    uint32_t parent = event->tid > 0 && event->tid != event->other ? lifetime_of(kernel, event->tid) : NONE,
             index = lifetime_of(kernel, event->other);
    const KernelLifetime *last = &kernel->lifetimes.at[index];
    if (!last->births || (last->births & bit) || last->is_exiting || last->is_dead || last->parent != parent)
        index = lifetime_succeed(kernel, event->other, event->ts);
    KernelLifetime *child = &kernel->lifetimes.at[index];
    if (!child->births) child->start_ts = event->ts;
    child->births |= bit;
    child->parent = parent;
    if (event->name || parent != NONE) child->name = event->name ? event->name : kernel->lifetimes.at[parent].name;
    if (child->is_leader || child->sibling != index) return;
    child->is_leader = event->state == BIRTH_OF_PROCESS;
    if (event->state == BIRTH_OF_THREAD && parent != NONE) child->sibling = group_of(kernel, parent);
}

/* A thread that calls exec() takes the tid of its leader, which ends. */
static void exec_take(Kernel *kernel, const KernelEvent *event) {
    uint32_t index = lifetime_of(kernel, event->tid);
    KernelLifetime *heir = &kernel->lifetimes.at[index];
    if (event->other > 0 && event->other != event->tid && heir->earlier != NONE && !heir->births) {
        KernelLifetime *old = &kernel->lifetimes.at[heir->earlier];
        old->is_leader = old->sibling == heir->earlier;
        heir->is_leader = false;
        heir->sibling = heir->earlier;
    } else if (heir->sibling == index) {
        heir->is_leader = true;
    }
}

/* Whether anything has shown that the tid had a thread then. */
static bool lifetime_is_real(const Kernel *kernel, const KernelLifetime *lifetime) {
    return lifetime->has_run || lifetime->is_leader || lifetime->is_dead || lifetime->births || lifetime->marker_pid ||
           &kernel->lifetimes.at[lifetime->sibling] != lifetime;
}

/* The kernel frees a thread some time after its tid, which may be in use again by then. */
static void free_take(Kernel *kernel, KernelEvent *event) {
    uint32_t index = lifetime_of(kernel, event->tid);
    KernelLifetime *lifetime = &kernel->lifetimes.at[index];
    if (!lifetime->is_exiting && !lifetime->is_dead && lifetime->earlier != NONE) {
        KernelLifetime *earlier = &kernel->lifetimes.at[lifetime->earlier];
        if ((earlier->is_exiting || earlier->is_dead) && !earlier->is_freed) lifetime = earlier;
    }
    if (lifetime->is_exiting || lifetime->is_dead || !lifetime_is_real(kernel, lifetime))
        event->tid = NO_TID; /* its end is known better, or it needs no row */
    lifetime->is_dead = lifetime->is_freed = true;
}

/* A dead thread is still named by a few events on its way out, but is neither woken nor given a core. */
static KernelLifetime *runner_take(Kernel *kernel, int32_t tid, int64_t ts, Str name) {
    uint32_t index = lifetime_of(kernel, tid);
    if (kernel->lifetimes.at[index].is_dead) index = lifetime_add(kernel, tid, ts);
    if (name) kernel->lifetimes.at[index].name = name;
    kernel->lifetimes.at[index].has_run = true;
    return &kernel->lifetimes.at[index];
}

static void switch_take(Kernel *kernel, const KernelEvent *event, int32_t from_tid) {
    if (from_tid > 0 && event->state >= STATE_EXITED && event->value == 0) {
        uint32_t index = lifetime_of(kernel, from_tid);
        KernelLifetime *from = &kernel->lifetimes.at[index];
        from->is_dead |= event->state == STATE_EXITED || from->is_exiting;
    }
    if (event->other > 0) runner_take(kernel, event->other, event->ts, event->name);
}

/* A marker's pid may be that of a container, so it counts only where nothing else tells. */
static void marker_take(Kernel *kernel, const KernelEvent *event) {
    uint32_t index = lifetime_of(kernel, event->tid), group = group_of(kernel, index);
    const KernelLifetime *was = &kernel->lifetimes.at[index];
    if (event->kind != KERNEL_END && event->other > 0 && was->marker_pid && was->marker_pid != event->other &&
        was->open_markers == 0 && !was->births && !kernel->lifetimes.at[group].is_leader &&
        kernel_task(kernel, event->tid)->pid == NULL_INT)
        index = lifetime_add(kernel, event->tid, event->ts);
    KernelLifetime *lifetime = &kernel->lifetimes.at[index];
    if (!lifetime->marker_pid && event->other > 0) lifetime->marker_pid = event->other, lifetime->marker_ts = event->ts;
    if (event->kind == KERNEL_BEGIN) lifetime->open_markers++;
    if (event->kind == KERNEL_END && lifetime->open_markers > 0) lifetime->open_markers--;
}

static void events_walk(Kernel *kernel) {
    VEC(int32_t) running_tids = {0};
    for (size_t i = 0; i < kernel->events.count; i++) {
        KernelEvent *event = &kernel->events.at[i];
        int32_t *running_tid =
            event->cpu == NULL_U16 ? &(int32_t){0} : VEC_AT(kernel->pass->arena, &running_tids, event->cpu);
        if (event->kind == KERNEL_SWITCH) {
            switch_take(kernel, event, event->tid == NO_TID ? *running_tid : event->tid);
            *running_tid = event->other;
        }
        if (event->kind == KERNEL_GAP) *running_tid = 0;
        if (event->kind == KERNEL_WAKE && event->other > 0) runner_take(kernel, event->other, event->ts, event->name);
        if (event->kind == KERNEL_BIRTH) birth_take(kernel, event);
        if (event->tid <= 0) continue;
        switch (event->kind) {
        case KERNEL_TASK: task_take(kernel, event); break;
        case KERNEL_PROCESS: process_take(kernel, event); break;
        case KERNEL_EXEC: exec_take(kernel, event); break;
        case KERNEL_FREE: free_take(kernel, event); break;
        case KERNEL_EXIT: runner_take(kernel, event->tid, event->ts, STR_NULL)->is_exiting = true; break;
        case KERNEL_STATE: runner_take(kernel, event->tid, event->ts, event->name); break;
        case KERNEL_BEGIN:
        case KERNEL_END:
        case KERNEL_INSTANT: marker_take(kernel, event); break;
        default: break;
        }
    }
}

/* What was told with no time is of a tid's last thread. It and markers place the threads that have no process yet. */
static void strays_place(Kernel *kernel) {
    for (uint32_t index = 0; index < kernel->lifetimes.count; index++) {
        uint32_t group = group_of(kernel, index);
        KernelLifetime stray = kernel->lifetimes.at[index];
        int32_t pid = stray.later == NONE ? kernel_tid(kernel_task(kernel, stray.tid)->pid) : NO_TID;
        int64_t ts = pid > 0 ? INT64_MAX : stray.marker_ts;
        if (pid <= 0) pid = stray.marker_pid;
        if (pid <= 0 || kernel->lifetimes.at[group].is_leader) continue;
        uint32_t leader = pid == stray.tid ? index : lifetime_at(kernel, pid, ts);
        KernelLifetime *all = kernel->lifetimes.at;
        if (all[leader].sibling != leader && leader != index) continue;
        all[leader].is_leader = true;
        all[group].sibling = all[leader].sibling = leader;
    }
}

static int64_t span_nearest(Span span, int64_t ts) { return MIN(MAX(ts, span.start_ts), span.end_ts); }

static uint32_t process_row(Kernel *kernel, int64_t pid, Span span, int64_t ts) {
    Trace *trace = kernel->pass->trace;
    uint32_t upid = process_within(trace, kernel->pass->source, id_widen(kernel, pid), span, span_nearest(span, ts));
    if (pid == 0 && !trace->process.name[upid]) trace->process.name[upid] = trace_intern(trace, "Idle");
    return upid;
}

static const Span ALWAYS = {INT64_MIN, INT64_MAX};

static uint32_t group_row(Kernel *kernel, uint32_t index, int64_t ts) {
    const KernelLifetime *head = &kernel->lifetimes.at[group_of(kernel, index)];
    return head->is_leader ? process_row(kernel, head->tid, head->span, ts) : process_row(kernel, NULL_INT, ALWAYS, ts);
}

static uint32_t thread_row(Kernel *kernel, uint32_t index, int64_t ts) {
    Trace *trace = kernel->pass->trace;
    KernelLifetime *lifetime = &kernel->lifetimes.at[index];
    uint32_t utid = lifetime->utid_plus_1 - 1;
    if (utid != NONE && thread_is_only(trace, utid)) return utid;
    utid = thread_within(trace, group_row(kernel, index, ts), id_widen(kernel, lifetime->tid), lifetime->span, ts);
    lifetime->utid_plus_1 = utid + 1;
    if (!trace->thread.name[utid]) trace->thread.name[utid] = lifetime->name;
    if (!trace->thread.name[utid] && lifetime->later == NONE)
        trace->thread.name[utid] = kernel_task(kernel, lifetime->tid)->name;
    return utid;
}

/* A thread that was placed in a process younger than itself must not take that one's first sign out of its span. */
static void row_see(Kernel *kernel, uint32_t index, uint32_t utid, int64_t ts) {
    Trace *trace = kernel->pass->trace;
    const KernelLifetime *head = &kernel->lifetimes.at[group_of(kernel, index)];
    int64_t *first_ts = &trace->process.first_ts[trace->thread.upid[utid]];
    thread_seen(trace, utid, ts, ts);
    if (head->is_leader) *first_ts = MAX(*first_ts, head->span.start_ts);
}

/* A list of processes is no sign of life. But the rows of a reused id are told apart by their first signs. */
static int64_t described_row_ts(Kernel *kernel, uint32_t index) {
    const KernelLifetime *lifetime = &kernel->lifetimes.at[index],
                         *head = &kernel->lifetimes.at[group_of(kernel, index)];
    if (lifetime->start_ts != NULL_INT) return span_nearest(lifetime->span, lifetime->start_ts);
    bool is_only = lifetime->earlier == NONE && lifetime->later == NONE && head->earlier == NONE && head->later == NONE;
    int64_t start_ts = kernel->seen.start_ts <= kernel->seen.end_ts ? kernel->seen.start_ts : 0;
    return is_only ? INT64_MAX : span_nearest(lifetime->span, MAX(lifetime->described_ts, start_ts));
}

static uint32_t described_process_row(Kernel *kernel, uint32_t index) {
    Trace *trace = kernel->pass->trace;
    int64_t ts = described_row_ts(kernel, index);
    uint32_t upid = group_row(kernel, index, ts);
    if (trace->process.last_ts[upid] == INT64_MAX) trace->process.last_ts[upid] = NULL_INT;
    if (ts != INT64_MAX) process_seen(trace, upid, ts, ts);
    return upid;
}

/* Makes the rows of what was born or listed, which may do nothing else. */
static void rows_describe(Kernel *kernel) {
    Trace *trace = kernel->pass->trace;
    for (uint32_t index = 0; index < kernel->lifetimes.count; index++) {
        KernelLifetime lifetime = kernel->lifetimes.at[index];
        if (lifetime.start_ts == NULL_INT && lifetime.described_ts == NULL_INT) continue;
        int64_t ts = described_row_ts(kernel, index);
        uint32_t upid = described_process_row(kernel, index);
        if (lifetime.start_ts != NULL_INT || lifetime.is_listed) {
            uint32_t utid = thread_row(kernel, index, ts);
            if (trace->thread.last_ts[utid] == INT64_MAX) trace->thread.last_ts[utid] = NULL_INT;
            if (ts != INT64_MAX) row_see(kernel, index, utid, ts);
            if (lifetime.start_ts != NULL_INT) trace->thread.start_ts[utid] = lifetime.start_ts;
        }
        if (!lifetime.is_leader) continue;
        if (lifetime.start_ts != NULL_INT) trace->process.start_ts[upid] = lifetime.start_ts;
        if (lifetime.process_name) trace->process.name[upid] = lifetime.process_name;
        if (lifetime.cmdline) trace->process.cmdline[upid] = lifetime.cmdline;
        uint32_t parent = lifetime.parent == NONE ? NONE : group_of(kernel, lifetime.parent);
        if (parent == NONE || parent == index || !kernel->lifetimes.at[parent].is_leader) continue;
        uint32_t parent_upid = described_process_row(kernel, parent);
        trace->process.parent_upid[upid] = parent_upid;
    }
}

void kernel_resolve_tasks(Kernel *kernel) {
    if (kernel->is_resolved) return;
    kernel->is_resolved = true;
    sort_records_on(kernel->pass->arena, kernel->pass->options->jobs, kernel->events.at, kernel->events.count,
                    sizeof(KernelEvent));
    if (kernel->knows_lifetimes) return;
    events_walk(kernel);
    strays_place(kernel);
    if (kernel->pass->parts & PART(BASE)) rows_describe(kernel);
}

uint32_t kernel_process(Kernel *kernel, int32_t pid, int64_t ts) {
    if (pid <= 0 || kernel_task(kernel, pid)->lifetime == NONE)
        return process_row(kernel, pid < 0 ? NULL_INT : pid, ALWAYS, ts);
    uint32_t index = lifetime_at(kernel, pid, ts);
    const KernelLifetime *lifetime = &kernel->lifetimes.at[index];
    /* A poll of /proc is stamped when it starts, which may be just before the birth of a process that it finds. */
    if (lifetime->later != NONE && lifetime->span.end_ts - ts < 1000 * NS_PER_MS && !lifetime_is_real(kernel, lifetime))
        lifetime = &kernel->lifetimes.at[lifetime->later];
    return process_row(kernel, pid, lifetime->span, ts);
}

uint32_t kernel_thread(Kernel *kernel, int64_t tid, int64_t ts) {
    if (tid < 0) return NONE;
    Trace *trace = kernel->pass->trace;
    uint32_t utid = kernel->knows_lifetimes ? machine_thread_find(trace, kernel->pass->source, tid, ts) : NONE;
    KernelTask idle = {.lifetime = NONE}, *task = tid == 0 ? &idle : kernel_task(kernel, tid);
    if (UNLIKELY(task->is_idle)) task = &idle, tid = 0;
    if (task->lifetime != NONE) {
        uint32_t index = lifetime_near(kernel, task, ts);
        row_see(kernel, index, utid = thread_row(kernel, index, ts), ts);
        return utid;
    }
    if (utid == NONE) utid = thread_at(trace, process_row(kernel, task->pid, ALWAYS, ts), tid, ts);
    if (!trace->thread.name[utid]) trace->thread.name[utid] = task->name;
    thread_seen(trace, utid, ts, ts);
    return utid;
}
