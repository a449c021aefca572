#include "import/perf/script_records.h"

#include "base/number.h"
#include "os/search.h"

static Bytes text_after(Bytes text, const char *label) {
    const uint8_t *at = bytes_find(text, label);
    return bytes_trim(at ? bytes_between(at + strlen(label), text.at + text.size) : (Bytes){0});
}

/* NULL_INT if none follows the first `label`. */
static int64_t number_after(Bytes text, const char *label) {
    Bytes rest = text_after(text, label);
    size_t size = 0;
    while (size < rest.size && is_digit(rest.at[size])) size++;
    return parse_scaled((Bytes){rest.at, size}, 0);
}

static int32_t id_after(Bytes text, const char *label) { return kernel_tid(number_after(text, label)); }

/* With no times there are no lifetimes, and a tid means the thread of the process that it was last printed with. */
static void task_see(ScriptRecords *records, int64_t ts, int32_t tid, int64_t pid, Bytes name) {
    Kernel *kernel = records->kernel;
    if (records->is_timed) {
        kernel_see_task(kernel, ts, tid, pid, name, SEEN_THEN);
    } else if (tid > 0) {
        if (pid > 0) kernel_task(kernel, tid)->pid = pid;
        kernel_name_task(kernel, tid, name);
    }
}

void script_task_see(ScriptRecords *records, KernelEvent in, int64_t pid, Bytes name) {
    Kernel *kernel = records->kernel;
    task_see(records, in.ts, in.tid, pid, name);
    if (!records->is_timed && in.tid > 0) {
        uint32_t utid = kernel_thread(kernel, in.tid, in.ts);
        if (kernel->pass->parts & PART(BASE))
            kernel->pass->trace->thread.name[utid] = kernel_task(kernel, in.tid)->name;
    }
    uint32_t index = records->tasks.count ? map_get(&records->task_indexes, 0, (uint64_t)in.tid) : NONE;
    if (index != NONE) records->tasks.at[index].last_ts = in.ts, records->tasks.at[index].is_replaced = false;
}

static void switch_take(ScriptRecords *records, KernelEvent in, bool leaves, bool is_preempted) {
    Arena *arena = records->kernel->pass->arena;
    kernel_add_switch_record(records->kernel, in, leaves, is_preempted, NULL);
    if (in.cpu == NULL_U16) return;
    uint32_t *index = map_at(&records->task_indexes, 0, (uint64_t)in.tid);
    if (*index == NONE) *index = (uint32_t)records->tasks.count;
    *VEC_AT(arena, &records->tasks, *index) = (ScriptTask){in.ts, in.cpu, !leaves, false, in.tid};
    uint32_t *running_plus_1 = VEC_AT(arena, &records->running_plus_1, in.cpu);
    ScriptTask *before = *running_plus_1 ? &records->tasks.at[*running_plus_1 - 1] : NULL;
    if (before && before->tid != in.tid && before->cpu == in.cpu) before->is_replaced = before->is_running;
    *running_plus_1 = leaves ? 0 : *index + 1;
}

/* `(pid:tid):(parent's pid:parent's tid)` */
static void fork_take(ScriptRecords *records, KernelEvent in, Bytes text, bool has_time) {
    Bytes child = bytes_split(&text, ')'), parent = text_after(text, ":");
    in.tid = id_after(parent, ":");
    if (has_time)
        kernel_add_fork_record(records->kernel, in, id_after(parent, "("), id_after(child, ":"), id_after(child, "("));
    else
        task_see(records, in.ts, id_after(child, ":"), id_after(child, "("), (Bytes){0});
}

/* `: name:pid/tid`, or `exec: name:pid/tid` */
static void name_take(ScriptRecords *records, int64_t ts, Bytes text) {
    bytes_split(&text, ':');
    const uint8_t *colon = text.size ? os_memrchr(text.at, ':', text.size) : NULL;
    if (!colon) return;
    Bytes ids = bytes_between(colon, text.at + text.size);
    task_see(records, ts, id_after(ids, "/"), id_after(ids, ":"), bytes_trim(bytes_between(text.at, colon)));
}

/* `lost 5`, `id:1: lost:5` or `id:1: lost samples :5`. A count with no time is perf's sum of the others. */
static void loss_take(ScriptRecords *records, int64_t ts, Bytes text, bool has_time) {
    Pass *pass = records->kernel->pass;
    Bytes last = word_take_last(&text);
    while (bytes_find(last, ":")) bytes_split(&last, ':');
    int64_t count = MIN(MAX(parse_scaled(last, 0), 1), UINT32_MAX);
    if (has_time)
        pass_note_loss(pass, NONE, ts, ts, count);
    else if (!records->is_timed || records->lost_in_records == 0)
        pass_note(pass, HEALTH_EVENTS_LOST, count, NULL);
    records->lost_in_records += count;
}

bool script_record_take(ScriptRecords *records, KernelEvent in, const ScriptHead *head, bool has_time) {
    Kernel *kernel = records->kernel;
    Bytes name = head->event, text = head->text;
    bool leaves = bytes_start_with(text, bytes_of("OUT")), is_preempted = bytes_find(text, "preempt");
    if (bytes_are(name, "FORK")) {
        fork_take(records, in, text, has_time);
    } else if (bytes_are(name, "COMM")) {
        name_take(records, in.ts, text);
    } else if (bytes_are(name, "LOST") || bytes_are(name, "LOST_SAMPLES")) {
        loss_take(records, in.ts, text, has_time);
    } else if (bytes_are(name, "THROTTLE")) {
        pass_note(kernel->pass, HEALTH_THROTTLED, 1, NULL);
    } else if (has_time && bytes_are(name, "SWITCH") && in.tid != NO_TID) {
        switch_take(records, in, leaves, is_preempted);
    } else if (has_time && bytes_are(name, "SWITCH_CPU_WIDE")) {
        kernel_add_switch_record(kernel, in, leaves, is_preempted, &(int32_t){id_after(text_after(text, ":"), "/")});
    } else if (has_time && bytes_are(name, "EXIT") && id_after(text, ":") > 0) {
        records->has_exits = true;
        task_see(records, in.ts, id_after(text, ":"), id_after(text, "("), (Bytes){0});
        kernel_add_exit(kernel, in, id_after(text, ":"));
    }
    return (has_time || !records->is_timed) && !bytes_start_with(name, bytes_of("FINISHED_"));
}

/* `Processed 900 events and lost 3 chunks!` or `Processed 900 samples and lost 12.50%!` */
static int64_t lost_count_of(Bytes line) {
    Bytes percent = text_after(line, " and lost ");
    double share = bytes_cut_suffix(&percent, "%!") ? parse_real(percent) / 100 : NAN;
    int64_t total = MIN(MAX(number_after(line, "Processed "), 0), UINT32_MAX);
    return share >= 0 && share <= 1 ? llround((double)total * share) : number_after(line, " and lost ");
}

static bool is_trace_error(Bytes line) { return bytes_find(line, "trace error type "); }

static bool tells_loss(Bytes line) {
    return is_trace_error(line) || (bytes_find(line, "Processed ") && bytes_find(line, " and lost ")) ||
           bytes_find(line, "AUX data lost ") || bytes_find(line, "AUX data had gaps") ||
           bytes_find(line, " instruction trace errors");
}

bool script_is_message(Bytes line) {
    static const char *const harmless[] = {"continuing without symbols",
                                           "no symbols found in",
                                           "[ perf record:",
                                           "out of order events recorded",
                                           "addr2line ",
                                           "BFD: ",
                                           "build id",
                                           "build-id",
                                           "Check IO/CPU overload"};
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (bytes_find(line, harmless[i])) return true;
    return bytes_are(line, "Warning:") || tells_loss(line);
}

bool script_loss_take(ScriptRecords *records, Bytes line) {
    if (is_trace_error(line))
        pass_note(records->kernel->pass, HEALTH_EVENTS_LOST, 1, "each gap in the processor trace is counted as one");
    else if (tells_loss(line))
        records->lost_in_messages = MAX(records->lost_in_messages, MIN(MAX(lost_count_of(line), 1), UINT32_MAX));
    return tells_loss(line);
}

/* A thread that exits is not seen to leave its core, and `--show-switch-events` alone prints no exits. So one that was
 * never seen again after another took its core ended at its last sign. */
void script_records_finish(ScriptRecords *records) {
    Pass *pass = records->kernel->pass;
    for (const ScriptTask *task = records->tasks.at; task < records->tasks.at + records->tasks.count; task++)
        if (task->is_replaced && !records->has_exits)
            kernel_add_exit(records->kernel, (KernelEvent){task->last_ts, .cpu = task->cpu}, task->tid);
    if (health_count(pass->trace, pass->source, HEALTH_EVENTS_LOST) == 0)
        pass_note(pass, HEALTH_EVENTS_LOST, records->lost_in_messages,
                  "perf says so in a message, and there may be more");
}
