/* A thread's samples. Firefox and samply also sample threads that sleep, so each is sorted into `cpu` or `idle`. */
#include "model/samples.h"
#include "base/pattern.h"
#include "import/firefox/reader.h"

enum { STACK, TIME, TIME_DELTA, WEIGHT, DURATION, CPU_DELTA };
static const char *const names[] = {"stack", "time", "timeDeltas", "weight", "duration", "threadCPUDelta"};

/* So that sums do not overflow. */
#define MOST_WEIGHT (INT64_MAX >> 12)

bool samples_have_cpu_deltas(Bytes table) {
    Rows rows;
    for (rows_open(&rows, table, names + CPU_DELTA, 1); rows_next(&rows);)
        if (json_to_scaled(rows.cells[0], 3) > 0) return true;
    return false;
}

/* For a profile that does not say how long a thread ran. */
static bool stack_waits(Reader *reader, uint32_t stack) {
    static const char *const waits[] = {"poll",
                                        "__poll",
                                        "ppoll",
                                        "select",
                                        "__select",
                                        "epoll_wait",
                                        "epoll_pwait",
                                        "kevent",
                                        "kevent64",
                                        "mach_msg_trap",
                                        "mach_msg2_trap",
                                        "__psynch_cvwait",
                                        "__semwait_signal",
                                        "semaphore_wait_trap",
                                        "__workq_kernreturn",
                                        "pthread_cond_wait*",
                                        "pthread_cond_timedwait*",
                                        "__futex_abstimed_wait*",
                                        "nanosleep",
                                        "clock_nanosleep*",
                                        "NtWaitFor*",
                                        "ZwWaitFor*",
                                        "NtUserMsgWaitFor*",
                                        "NtRemoveIoCompletion*",
                                        "NtDelayExecution",
                                        "(idle)",
                                        NULL};
    if (stack == NONE) return false;
    Str function = reader->trace->stack.function[stack];
    uint32_t *known = map_at(&reader->waits, 0, function);
    if (*known == NONE) *known = name_list_has(waits, trace_text(reader->trace, function));
    return *known;
}

/* Returns how long the thread ran since its last sample, or NULL_INT. A count of cycles gives only a rough time. */
static int64_t cpu_delta_ns(const Reader *reader, const Profile *profile, Bytes cell) {
    enum { CYCLES_A_NS = 2 };
    int64_t delta = reader->has_cpu_deltas ? cell_scaled(cell, MAX(profile->cpu_decimals, 0)) : NULL_INT;
    return delta < 0 ? NULL_INT : profile->cpu_decimals < 0 ? delta / CYCLES_A_NS : delta;
}

/* Sets the time of a sample whose weight counts intervals, and returns whether the thread ran. A profile that marks its
 * idle stacks is believed that the others run, unless the thread hardly did. */
static bool sample_runs(Reader *reader, const Profile *profile, int64_t cpu_ns, int64_t gap_ns, Sample *sample) {
    sample->dur = profile->interval_ns * MIN(sample->weight, TS_LIMIT / MAX(profile->interval_ns, 1));
    if (sample->weight == 0) return false;
    if (cpu_ns == NULL_INT) return profile->has_idle_category || !stack_waits(reader, sample->stack);
    if (cpu_ns <= sample->dur / (profile->has_idle_category ? 10 : 2)) return false;
    if (profile->cpu_decimals >= 0) sample->dur = MIN(cpu_ns, MAX(MIN(gap_ns, TS_LIMIT), sample->dur));
    return true;
}

/* NULL_INT for a sample that is to be left out. */
static int64_t weight_of(Pass *pass, Bytes cell, int decimals) {
    int64_t weight = cell_scaled(cell, decimals);
    if (weight == NULL_INT) return decimals ? NS_PER_MS : 1;
    if (weight < 0) {
        pass_note(pass, HEALTH_NEGATIVE_WEIGHT, 1, NULL);
        return NULL_INT;
    }
    if (weight > MOST_WEIGHT || (!decimals && memchr(cell.at, '.', cell.size) && json_to_real(cell) != (double)weight))
        pass_note(pass, HEALTH_ROUNDED_WEIGHT, 1, NULL);
    return MIN(weight, MOST_WEIGHT);
}

void samples_read(Reader *reader, ProfileThread *thread, Bytes table) {
    Pass *pass = reader->pass;
    Trace *trace = reader->trace;
    const Profile *profile = thread->profile;
    Code *code = thread->code;
    Rows rows;
    const Bytes *cells = rows.cells;
    rows_open(&rows, table, names, COUNT_OF(names));
    /* Without its weight and CPU time, a sample of a sleep would pass for one that ran. */
    const Json *columns = rows.columns;
    if (columns[STACK].at && (columns[TIME].at || columns[TIME_DELTA].at) && columns[WEIGHT].at &&
        columns[CPU_DELTA].at)
        rows.may_lack_columns = false;
    bool weighs_time = bytes_are(rows.weight_type, "tracing-ms"), weighs_bytes = bytes_are(rows.weight_type, "bytes");
    Str busy = trace_intern(trace, weighs_time    ? "time"
                                   : weighs_bytes ? "bytes"
                                                  : "cpu"),
        idle = trace_intern(trace, "idle");
    for (int64_t ns = 0, before_ns = NULL_INT; rows_next(&rows);) {
        if (!time_advance(&ns, cells[TIME], cells[TIME_DELTA])) {
            pass_note(pass, HEALTH_BAD_EVENT, !reader->is_cut, "a sample has no time");
            continue;
        }
        Sample sample = {clock_shift(ns, profile->offset_ns),
                         weight_of(pass, cells[cells[WEIGHT].size ? WEIGHT : DURATION], weighs_time ? 6 : 0),
                         thread->utid,
                         NONE,
                         busy,
                         NULL_U16};
        if (sample.weight == NULL_INT) continue;
        span_cover(&thread->seen, sample.ts);
        reader->record_count++;
        uint32_t index = cell_index(cells[STACK]);
        const StackNode *node = index < code->nodes.count ? &code->nodes.at[index] : NULL;
        if (node && !node->is_broken && (pass->parts & PARTS_WITH_STACKS))
            sample.stack = code_stack(reader, code, index);
        if (index != NONE && (!node || node->is_broken)) pass_note(pass, HEALTH_UNKNOWN_ID, 1, "a sample's stack");
        if (!(pass->parts & PART(SAMPLES))) continue;
        bool is_idle = node && node->is_idle && !weighs_bytes;
        if (weighs_time && is_idle) sample.dur = sample.weight, sample.weight = 1;
        if (!weighs_time && !weighs_bytes) {
            /* Some writers have 0 for the first, as no sample comes before it. */
            bool is_first = before_ns == NULL_INT;
            int64_t cpu_ns = is_idle ? 0 : cpu_delta_ns(reader, profile, cells[CPU_DELTA]);
            if (is_first && !is_idle && sample.weight == 1) cpu_ns = NULL_INT;
            is_idle = !sample_runs(reader, profile, cpu_ns, is_first ? 0 : ns - before_ns, &sample);
        }
        if (is_idle) sample.kind = idle;
        samples_add(trace, sample);
        before_ns = ns;
    }
}
