/* Kernel events from their text. */
#include "base/number.h"
#include "decode/linux/kernel.h"
#include "decode/payload/words.h"
#include "os/search.h"

static int32_t id_of(Bytes text) { return kernel_tid(parse_scaled(bytes_trim(text), 0)); }

uint8_t kernel_state_of_text(Bytes text) {
    if (text.size == 0 || is_digit(text.at[0])) return kernel_state_of(parse_scaled(text, 0));
    switch (text.at[0]) {
    case 'R': return STATE_READY;
    case 'D': return bytes_find(text, "N") ? STATE_ASLEEP : STATE_BLOCKED;
    case 'T':
    case 't': return STATE_STOPPED;
    case 'X':
    case 'x':
    case 'Z': return STATE_EXITED;
    default: return STATE_ASLEEP;
    }
}

/* trace-cmd's `name:tid [priority]`, and what follows it. */
static Bytes short_thread_take(Bytes text, Bytes *name, Bytes *tid) {
    const uint8_t *bracket = text.size ? os_memrchr(text.at, '[', text.size) : NULL,
                  *colon = bracket ? os_memrchr(text.at, ':', (size_t)(bracket - text.at)) : NULL;
    if (!colon) return (Bytes){0};
    *name = bytes_trim(bytes_between(text.at, colon));
    *tid = bytes_between(colon + 1, bracket);
    Bytes rest = bytes_between(bracket, text.at + text.size);
    bytes_split(&rest, ']');
    return bytes_trim(rest);
}

static void switch_add(Kernel *kernel, KernelEvent event, Bytes text) {
    enum { FROM_NAME, FROM_TID, STATE, TO_NAME, TO_TID, FIELD_COUNT };
    static const char *const names[] = {"prev_comm", "prev_pid", "prev_state", "next_comm", "next_pid"};
    Bytes fields[FIELD_COUNT];
    words_pick(text, names, fields, FIELD_COUNT);
    const uint8_t *arrow = fields[TO_TID].size ? NULL : bytes_find(text, " ==> ");
    if (arrow) {
        fields[STATE] = short_thread_take(bytes_between(text.at, arrow), &fields[FROM_NAME], &fields[FROM_TID]);
        short_thread_take(bytes_between(arrow + strlen(" ==> "), text.at + text.size), &fields[TO_NAME],
                          &fields[TO_TID]);
    }
    event.tid = id_of(fields[FROM_TID]);
    event.other = id_of(fields[TO_TID]);
    if (event.tid == NO_TID || event.other == NO_TID) {
        pass_note(kernel->pass, HEALTH_BAD_PAYLOAD, 1, NULL);
        return;
    }
    kernel_see_task(kernel, event.ts, event.tid, 0, fields[FROM_NAME], SEEN_THEN);
    kernel_add_switch(kernel, event, kernel_state_of_text(fields[STATE]), event.other, fields[TO_NAME]);
}

enum { MOST_FIELDS = 5 };

/* An event, with the values of the fields that its kind lists. */
typedef struct {
    Kernel *kernel;
    KernelEvent in;
    Bytes text, fields[MOST_FIELDS];
} Printed;

static int64_t field_int(const Printed *event, int index) { return parse_scaled(event->fields[index], 0); }

/* The first of two fields that is there. */
static Bytes field_either(const Printed *event, int first) {
    return event->fields[first + (event->fields[first].size == 0)];
}

/* The thread that an interrupt has merely interrupted is not the waker. */
static void wake_take(Printed *event) {
    enum { NAME, TID };
    if (event->fields[TID].size == 0) short_thread_take(event->text, &event->fields[NAME], &event->fields[TID]);
    if (event->in.state) event->in.tid = NO_TID;
    kernel_add_wake(event->kernel, event->in, id_of(event->fields[TID]), event->fields[NAME]);
}

static void blocker_take(Printed *event) {
    enum { TID, CALLER, IS_IO };
    kernel_add_blocker(event->kernel, event->in, id_of(event->fields[TID]), bytes_split(&event->fields[CALLER], '+'),
                       parse_scaled(field_either(event, IS_IO), 0) > 0);
}

static void clone_take(Printed *event) {
    enum { TID, NAME, FLAGS };
    uint64_t flags;
    if (parse_hex(event->fields[FLAGS], &flags))
        kernel_add_birth(event->kernel, event->in, id_of(event->fields[TID]), event->fields[NAME],
                         kernel_birth_of(flags));
}

static void fork_take(Printed *event) {
    kernel_add_birth(event->kernel, event->in, id_of(event->fields[0]), event->fields[1], BIRTH_BY_FORK);
}

/* Newer kernels leave out the tid when a thread renames itself. */
static void rename_take(Printed *event) {
    kernel_see_task(event->kernel, event->in.ts, event->fields[0].size ? id_of(event->fields[0]) : event->in.tid, 0,
                    event->fields[1], SEEN_RENAMED);
}

static void exec_take(Printed *event) {
    kernel_add(event->kernel, (KernelEvent){event->in.ts, id_of(event->fields[0]), id_of(event->fields[1]), KERNEL_EXEC,
                                            .cpu = NULL_U16});
}

static void exit_take(Printed *event) {
    enum { TID, NAME, PID };
    int32_t tid = id_of(event->fields[TID]);
    kernel_see_task(event->kernel, event->in.ts, tid, field_int(event, PID), event->fields[NAME], SEEN_THEN);
    kernel_add_exit(event->kernel, event->in, tid);
}

static void free_take(Printed *event) {
    kernel_add(event->kernel, (KernelEvent){event->in.ts, id_of(event->fields[0]), 0, KERNEL_FREE, .cpu = NULL_U16});
}

static void frequency_take(Printed *event) {
    kernel_add_frequency(event->kernel, event->in.ts, field_int(event, 0), field_int(event, 1));
}

static void idle_take(Printed *event) {
    kernel_add_idle(event->kernel, event->in.ts, field_int(event, 0), field_int(event, 1));
}

static void limits_take(Printed *event) {
    enum { CPU, LEAST, MOST = LEAST + 2 };
    kernel_add_limits(event->kernel, event->in.ts, field_int(event, CPU), parse_real(field_either(event, LEAST)),
                      parse_real(field_either(event, MOST)));
}

static void resident_take(Printed *event) {
    enum { SIZE, IS_OWN, MEMBER, TYPE, SPACE };
    static const char *const kinds[][2] = {{"MM_FILEPAGES", "Resident file memory (bytes)"},
                                           {"MM_ANONPAGES", "Resident anonymous memory (bytes)"},
                                           {"MM_SWAPENTS", "Swapped memory (bytes)"},
                                           {"MM_SHMEMPAGES", "Resident shared memory (bytes)"}};
    bytes_cut_suffix(&event->fields[SIZE], "B");
    KernelEvent reading = {event->in.ts,
                           event->in.tid,
                           (int32_t)field_int(event, SPACE),
                           KERNEL_RESIDENT,
                           field_int(event, IS_OWN) != 0,
                           NULL_U16,
                           .value = parse_real(event->fields[SIZE])};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (field_int(event, MEMBER) == (int64_t)i || bytes_are(event->fields[TYPE], kinds[i][0]))
            reading.name = trace_intern(event->kernel->pass->trace, kinds[i][1]);
    if (reading.name && reading.value >= 0) kernel_add(event->kernel, reading);
}

static void oom_score_take(Printed *event) {
    kernel_add_reading(event->kernel, (KernelEvent){event->in.ts, id_of(event->fields[0]), OF_ITS_PROCESS}, (Bytes){0},
                       "OOM score adjustment", parse_real(event->fields[1]));
}

static void gpu_frequency_take(Printed *event) {
    kernel_add_gpu_frequency(event->kernel, event->in.ts, int_or(field_int(event, 0), 0), parse_real(event->fields[1]));
}

static void gpu_memory_take(Printed *event) {
    kernel_add_gpu_memory(event->kernel, event->in.ts, int_or(field_int(event, 0), 0), id_of(event->fields[1]),
                          parse_real(event->fields[2]));
}

static void utilization_take(Printed *event) {
    static const char *const names[] = {"utilization", "capacity", "runnable threads"};
    for (int i = 0; i < (int)COUNT_OF(names); i++)
        kernel_add_core_reading(event->kernel, event->in.ts, field_int(event, 0), names[i],
                                parse_real(event->fields[1 + i]));
}

/* With no function to take it, an event is a reading of the machine: of what its first field names, or else the word
 * that it starts with. */
static const struct {
    const char *name;
    void (*take)(Printed *event);
    const char *fields[MOST_FIELDS], *reading;
} kinds[] = {
    {"sched_waking", wake_take, {"comm", "pid"}},
    {"sched_wakeup", wake_take, {"comm", "pid"}},
    {"cpu_idle", idle_take, {"cpu_id", "state"}},
    {"cpu_frequency", frequency_take, {"cpu_id", "state"}},
    {"cpu_frequency_limits", limits_take, {"cpu_id", "min", "min_freq", "max", "max_freq"}},
    {"sched_wakeup_new", wake_take, {"comm", "pid"}},
    {"sched_blocked_reason", blocker_take, {"pid", "caller", "iowait", "io_wait"}},
    {"task_newtask", clone_take, {"pid", "comm", "clone_flags"}},
    {"task_rename", rename_take, {"pid", "newcomm"}},
    {"sched_process_fork", fork_take, {"child_pid", "child_comm"}},
    {"sched_process_exec", exec_take, {"pid", "old_pid"}},
    {"sched_process_exit", exit_take, {"pid", "comm", "tgid"}},
    {"sched_process_free", free_take, {"pid"}},
    {"rss_stat", resident_take, {"size", "curr", "member", "type", "mm_id"}},
    {"rss_stat_throttled", resident_take, {"size", "curr", "member", "type", "mm_id"}},
    {"oom_score_adj_update", oom_score_take, {"pid", "oom_score_adj"}},
    {"gpu_mem_total", gpu_memory_take, {"gpu_id", "pid", "size"}},
    {"sched_cpu_util_cfs", utilization_take, {"cpu", "cpu_util", "capacity", "nr_running"}},
    {"gpu_frequency", gpu_frequency_take, {"gpu_id", "state"}},
    {"clock_set_rate", NULL, {"name", "state"}, "frequency (Hz)"},
    {"clock_enable", NULL, {"name", "state"}, "state"},
    {"clock_disable", NULL, {"name", "state"}, "state"},
    {"thermal_temperature", NULL, {"thermal_zone", "temp"}, "temperature (millidegrees Celsius)"},
    {"cdev_update", NULL, {"type", "target"}, "cooling state"},
};

KernelMeaning kernel_meaning(Bytes name) {
    if (bytes_are(name, "sched_switch")) return MEANS_SWITCH;
    if (bytes_are(name, "sched_process_exit")) return MEANS_EXIT;
    if (bytes_skip(&name, "task_") || bytes_skip(&name, "sched_process_")) return MEANS_LIFETIME;
    if (bytes_skip(&name, "sys_")) return MEANS_CALL;
    if (bytes_cut_suffix(&name, "tracing_mark_write")) return MEANS_OTHER;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (bytes_are(name, kinds[i].name)) return kinds[i].take == wake_take ? MEANS_WAKE : MEANS_OTHER;
    return MEANS_NOTHING;
}

/* `sys_enter: NR 0 (...)`; `sys_read(...)` and `sys_read -> 0x4`; and from trace-cmd and perf, `sys_enter_read: ...`.
 */
static bool call_add(Kernel *kernel, KernelEvent in, Bytes name, Bytes text) {
    if (!bytes_skip(&name, "sys_")) return false;
    bool exits = bytes_are(name, "exit");
    if ((exits || bytes_are(name, "enter")) && (bytes_skip(&text, "NR ") || bytes_skip(&text, "id="))) {
        kernel_add_call(kernel, in, exits, (Bytes){0}, parse_scaled(word_take(&text), 0));
        return true;
    }
    bool is_bare = bytes_skip(&text, "sys_"); /* then the text starts with the name, and `sys_exit_group` is a call */
    exits = is_bare ? bytes_start_with(bytes_after(text, MIN(name.size, text.size)), bytes_of(" -> "))
                    : bytes_skip(&name, "exit_");
    if (name.size == 0 || !(is_bare || exits || bytes_skip(&name, "enter_"))) return false;
    kernel_add_call(kernel, in, exits, name, 0);
    return true;
}

/* A driver's marker is in atrace's form, with a value after every name, or else in fields. */
static bool marker_add(Kernel *kernel, KernelEvent in, Bytes name, Bytes text) {
    enum { PID, VALUE, BEGINS, NAME, TYPE = NAME + 3, FIELD_COUNT = TYPE + 2 };
    static const char *const names[] = {"pid",  "value",     "trace_begin", "trace_name",
                                        "name", "func_name", "trace_type",  "type"};
    if (!bytes_cut_suffix(&name, "tracing_mark_write")) return false;
    if (name.size > 0 && text.size > 0 && strchr("BI", text.at[0])) bytes_cut_suffix(&text, "|0");
    if (kernel_add_marker(kernel, in.ts, in.tid, text)) return true;
    Bytes fields[FIELD_COUNT];
    words_pick(text, names, fields, FIELD_COUNT);
    Bytes type = fields[TYPE + (fields[TYPE].size == 0)];
    int64_t phase = type.size && !is_digit(type.at[0]) ? type.at[0] : parse_scaled(type, 0);
    if (phase <= 0 && fields[BEGINS].size) phase = parse_scaled(fields[BEGINS], 0) > 0 ? 'B' : 'E';
    return kernel_add_driver_marker(kernel, in.ts, in.tid, phase, MAX(id_of(fields[PID]), 0),
                                    fields[fields[NAME + 1].size ? NAME + 1
                                           : fields[NAME].size   ? NAME
                                                                 : NAME + 2],
                                    int_or(parse_scaled(fields[VALUE], 0), 0));
}

bool kernel_add_printed(Kernel *kernel, KernelEvent in, Bytes name, Bytes text) {
    if (bytes_are(name, "sched_switch")) {
        switch_add(kernel, in, text);
        return true;
    }
    if (marker_add(kernel, in, name, text) || call_add(kernel, in, name, text)) return true;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (name.size == 0 || name.at[0] != (uint8_t)kinds[i].name[0] || !bytes_are(name, kinds[i].name)) continue;
        Printed event = {kernel, in, text};
        size_t count = 0;
        while (count < MOST_FIELDS && kinds[i].fields[count]) count++;
        words_pick(text, kinds[i].fields, event.fields, count);
        if (kinds[i].take)
            kinds[i].take(&event);
        else
            kernel_add_reading(kernel, (KernelEvent){in.ts}, event.fields[0].size ? event.fields[0] : word_take(&text),
                               kinds[i].reading, parse_real(event.fields[1]));
        return true;
    }
    return false;
}
