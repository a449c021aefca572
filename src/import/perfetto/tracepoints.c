/* The kernel's tracepoints, as FtraceEvent has them. Frequent ones go straight to the kernel's builder. The others, and
 * those that Perfetto has no message for, are spelled as the kernel would print them, so that one decoder knows them.
 */
#include "import/perfetto/reader.h"

/* The fields of FtraceEvent. */
enum {
    PRINT = 3,
    SWITCH,
    FREQUENCY = 11,
    IDLE = 13,
    WAKEUP = 17,
    BLOCKED_REASON,
    WAKING = 20,
    WAKEUP_NEW = 114,
    GENERIC = 327,
    CALL_ENTER = 329,
    CALL_EXIT,
    OLD_MARKER,
    DPU_MARKER = 348,
    FUNCTION_ENTER = 437,
    FUNCTION_EXIT,
    KPROBE = 542,
};

enum { MOST_FIELDS = 12, USUAL_FIELDS = 7 };

/* The names of fields, from number 1 on. */
static const struct {
    uint32_t number;
    const char *name, *fields[MOST_FIELDS - 1];
} spelled_kinds[] = {
    {12, "cpu_frequency_limits", {"min", "max", "cpu_id"}},
    {14, "clock_enable", {"name", "state"}},
    {15, "clock_disable", {"name", "state"}},
    {16, "clock_set_rate", {"name", "state"}},
    {235, "task_newtask", {"pid", "comm", "clone_flags"}},
    {236, "task_rename", {"pid", NULL, "newcomm"}},
    {237, "sched_process_exec", {NULL, "pid", "old_pid"}},
    {238, "sched_process_exit", {"comm", "pid", "tgid"}},
    {239, "sched_process_fork", {NULL, NULL, "child_comm", "child_pid"}},
    {240, "sched_process_free", {NULL, "pid"}},
    {313, "rss_stat", {"member", "size", "curr", "mm_id"}},
    {326, "oom_score_adj_update", {NULL, "oom_score_adj", "pid"}},
    {332, "gpu_frequency", {"gpu_id", "state"}},
    {340, "gpu_mem_total", {"gpu_id", "pid", "size"}},
    {341, "thermal_temperature", {NULL, "temp", NULL, "thermal_zone"}},
    {342, "cdev_update", {"target", "type"}},
    {359, "rss_stat", {"curr", "member", "mm_id", "size"}},
    {421, "sched_cpu_util_cfs", {[1] = "capacity", [3] = "cpu", [5] = "cpu_util", [10] = "nr_running"}},
};

/* Each vendor's `tracing_mark_write`, with the numbers of its fields, or 0 for one that it lacks. */
static const struct {
    uint32_t number;
    uint8_t pid, name, phase, value, begins;
} marker_kinds[] = {{80, 1, 2, 0, 0, 3},         /* mdss */
                    {333, 1, 2, 3, 4, 5},        /* sde */
                    {DPU_MARKER, 1, 4, 5, 6, 0}, /* dpu */
                    {DPU_MARKER, 1, 2, 0, 0, 3}, /* its older form */
                    {349, 1, 4, 5, 6, 0},        /* g2d */
                    {350, 2, 1, 3, 4, 0},        /* mali */
                    {467, 3, 4, 2, 5, 0},        /* lwis */
                    {484, 1, 2, 4, 5, 3}};       /* samsung */

/* The display driver gives its slices the pid of a process that the thread is not in. */
static bool marker_take(Kernel *kernel, KernelEvent event, uint32_t number, const ProtoField *of) {
    for (size_t i = 0; i < COUNT_OF(marker_kinds); i++) {
        if (marker_kinds[i].number != number) continue;
        int64_t phase = (int64_t)of[marker_kinds[i].phase].value;
        if (phase == 0 && of[marker_kinds[i].begins].number) phase = of[marker_kinds[i].begins].value ? 'B' : 'E';
        int32_t pid = number == DPU_MARKER && phase != 'C' ? 0 : MAX((int32_t)of[marker_kinds[i].pid].value, 0);
        if (kernel_add_driver_marker(kernel, event.ts, event.tid, phase, pid, of[marker_kinds[i].name].bytes,
                                     (int64_t)of[marker_kinds[i].value].value))
            return true;
    }
    return false;
}

typedef struct {
    Bytes name;
    ProtoField value;
} NamedField;

/* The kernel prints the flags of clone() in hexadecimal. */
static bool spelled_take(Reader *reader, KernelEvent event, Bytes name, const NamedField *fields, size_t count) {
    Text *text = &reader->name;
    text->size = 0;
    for (const NamedField *field = fields; field < fields + count; field++) {
        if (!field->value.number || field->name.size == 0) continue;
        if (text->size > 0) text_add_char(text, ' ');
        text_add_bytes(text, field->name);
        text_add_char(text, '=');
        if (field->value.wire == WIRE_BYTES)
            text_add_bytes(text, field->value.bytes);
        else if (bytes_are(field->name, "clone_flags"))
            text_addf(text, "%llx", (unsigned long long)field->value.value);
        else
            text_add_int(text, (int64_t)field->value.value);
    }
    return kernel_add_printed(reader->kernel, event, name, text_bytes(text));
}

static ProtoField field_named(const NamedField *fields, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (bytes_are(fields[i].name, name)) return fields[i].value;
    return (ProtoField){0};
}

/* Any tracepoint makes slices or a counter if its fields have the names that Perfetto lays down. A field whose name
 * starts with `scope_` says whose they are: a process's, or the machine's, with a track for each value. */
static bool track_event_of_fields(Reader *reader, KernelEvent event, Bytes name, const NamedField *fields,
                                  size_t count) {
    ProtoField phase = field_named(fields, count, "track_event_type"), label = field_named(fields, count, "slice_name"),
               track = field_named(fields, count, "track_name"), value = field_named(fields, count, "counter_value");
    bool is_slice = phase.number && label.number;
    if (is_slice ? phase.value != 'B' && phase.value != 'E' && phase.value != 'I' : !value.number) return false;
    Text *text = &reader->name;
    text->size = 0;
    text_add_bytes(text, track.bytes.size ? track.bytes : name);
    event.other = OF_THREAD;
    for (const NamedField *field = fields; field < fields + count; field++) {
        Bytes scope = field->name;
        if (!bytes_skip(&scope, "scope_") || !field->value.number || field->value.wire != WIRE_VARINT) continue;
        event.other = bytes_are(scope, "tgid") ? MAX((int32_t)field->value.value, 0) : 0;
        if (!bytes_are(scope, "tgid"))
            text_addf(text, " (%.*s %lld)", (int)scope.size, scope.at, (long long)field->value.value);
        break;
    }
    Strings *strings = &reader->trace->strings;
    Str track_name = strings_add(strings, text_bytes(text));
    if (is_slice) {
        event.kind = phase.value == 'B'   ? KERNEL_TRACK_BEGIN
                     : phase.value == 'E' ? KERNEL_TRACK_END
                                          : KERNEL_TRACK_INSTANT;
        event.name = strings_add(strings, label.bytes);
        event.id = kernel_track_id(track_name, 0);
    } else {
        event.kind = KERNEL_READING;
        event.name = track_name;
        event.value = (double)(int64_t)value.value;
    }
    kernel_add(reader->kernel, event);
    return true;
}

enum { MOST_GENERIC_FIELDS = 32 };

static bool generic_take(Reader *reader, KernelEvent event, Bytes name, const NamedField *fields, size_t count) {
    return track_event_of_fields(reader, event, name, fields, count) ||
           spelled_take(reader, event, name, fields, count);
}

/* The older form has its names in each event. */
static bool self_described_take(Reader *reader, KernelEvent event, Bytes message) {
    enum { NAME = 1, FIELD };
    NamedField fields[MOST_GENERIC_FIELDS] = {0};
    size_t count = 0;
    Bytes name = {0};
    PROTO_EACH(field, message) {
        if (field.number == NAME) name = field.bytes;
        if (field.number != FIELD || count == COUNT_OF(fields)) continue;
        PROTO_EACH(part, field.bytes) {
            if (part.number == NAME)
                fields[count].name = part.bytes;
            else
                fields[count].value = part;
        }
        count++;
    }
    return generic_take(reader, event, name, fields, count);
}

/* The newer one has them in a DescriptorProto. */
static bool described_take(Reader *reader, KernelEvent event, Bytes descriptor, Bytes message) {
    enum { NAME = 1, FIELD, NUMBER };
    ProtoField values[MOST_GENERIC_FIELDS], parts[NUMBER + 1];
    proto_pick(message, values, COUNT_OF(values));
    NamedField fields[MOST_GENERIC_FIELDS];
    size_t count = 0;
    Bytes name = {0};
    PROTO_EACH(field, descriptor) {
        if (field.number == NAME) name = field.bytes;
        proto_pick(field.number == FIELD ? field.bytes : (Bytes){0}, parts, COUNT_OF(parts));
        if (parts[NUMBER].number && parts[NUMBER].value < COUNT_OF(values) && count < COUNT_OF(fields))
            fields[count++] = (NamedField){parts[NAME].bytes, values[parts[NUMBER].value]};
    }
    return generic_take(reader, event, name, fields, count);
}

void tracepoint_describe(Reader *reader, Bytes message) {
    enum { NUMBER = 1, DESCRIPTOR, MOST_DESCRIPTOR_BYTES = 4096 };
    ProtoField fields[DESCRIPTOR + 1];
    proto_pick(message, fields, COUNT_OF(fields));
    uint32_t *index = map_at(&reader->tracepoint_indexes, 0, fields[NUMBER].value);
    if (*index != NONE || fields[DESCRIPTOR].bytes.size > MOST_DESCRIPTOR_BYTES) return;
    *index = (uint32_t)reader->tracepoints.count;
    *VEC_ADD(reader->pass->arena, &reader->tracepoints) = fields[DESCRIPTOR].bytes;
}

static bool rare_take(Reader *reader, KernelEvent event, ProtoField body) {
    ProtoField of[MOST_FIELDS];
    proto_pick(body.bytes, of, COUNT_OF(of));
    for (size_t i = 0; i < COUNT_OF(spelled_kinds); i++) {
        if (spelled_kinds[i].number != body.number) continue;
        NamedField fields[MOST_FIELDS - 1] = {0};
        for (size_t at = 0; at < COUNT_OF(fields); at++)
            if (spelled_kinds[i].fields[at])
                fields[at] = (NamedField){bytes_of(spelled_kinds[i].fields[at]), of[at + 1]};
        return spelled_take(reader, event, bytes_of(spelled_kinds[i].name), fields, COUNT_OF(fields));
    }
    uint32_t index = map_get(&reader->tracepoint_indexes, 0, body.number);
    return index != NONE ? described_take(reader, event, reader->tracepoints.at[index], body.bytes)
                         : marker_take(reader->kernel, event, body.number, of);
}

/* Without the option `symbolize_ksyms`, a function has only a number. */
static void function_take(Reader *reader, KernelEvent event, KernelEventKind kind, uint64_t id) {
    event.kind = (uint8_t)kind;
    event.name = sequence_text(reader->sequence, INTERNED_KERNEL_SYMBOL, id);
    if (!event.name) {
        reader->name.size = 0;
        text_addf(&reader->name, "0x%llx", (unsigned long long)id);
        event.name = strings_add(&reader->trace->strings, text_bytes(&reader->name));
    }
    kernel_add(reader->kernel, event);
}

static bool kprobe_take(Reader *reader, KernelEvent event, Bytes function, uint64_t type) {
    static const uint8_t kinds[] = {KERNEL_TRACK_BEGIN, KERNEL_TRACK_END, KERNEL_TRACK_INSTANT};
    if (type - 1 >= COUNT_OF(kinds)) return false;
    kernel_add(reader->kernel, (KernelEvent){event.ts, event.tid, OF_THREAD, kinds[type - 1], .cpu = NULL_U16,
                                             strings_add(&reader->trace->strings, function),
                                             .id = kernel_track_id(trace_intern(reader->trace, "Kernel probes"), 0)});
    return true;
}

bool tracepoint_event_take(Reader *reader, KernelEvent event, ProtoField body) {
    Kernel *kernel = reader->kernel;
    ProtoField of[USUAL_FIELDS];
    proto_pick(body.bytes, of, COUNT_OF(of));
    switch (body.number) {
    case PRINT: kernel_add_marker(kernel, event.ts, event.tid, of[2].bytes); break;
    case SWITCH:
        kernel_see_task(kernel, event.ts, event.tid = kernel_tid((int32_t)of[2].value), 0, of[1].bytes, SEEN_THEN);
        kernel_add_switch(kernel, event, kernel_state_of((int64_t)of[4].value), (int32_t)of[6].value, of[5].bytes);
        break;
    case WAKEUP:
    case WAKING:
    case WAKEUP_NEW:
        if (event.state) event.tid = NO_TID;
        kernel_add_wake(kernel, event, (int32_t)of[2].value, of[1].bytes);
        break;
    case BLOCKED_REASON:
        kernel_add_blocker(kernel, event, (int32_t)of[1].value,
                           strings_bytes(&reader->trace->strings,
                                         sequence_text(reader->sequence, INTERNED_KERNEL_SYMBOL, of[2].value)),
                           of[3].value);
        break;
    case FREQUENCY: kernel_add_frequency(kernel, event.ts, (int64_t)of[2].value, (int64_t)of[1].value); break;
    case IDLE: kernel_add_idle(kernel, event.ts, (int64_t)of[2].value, (int64_t)of[1].value); break;
    case CALL_ENTER:
    case CALL_EXIT: kernel_add_call(kernel, event, body.number == CALL_EXIT, (Bytes){0}, (int64_t)of[1].value); break;
    case FUNCTION_ENTER: function_take(reader, event, KERNEL_FUNCTION_ENTER, of[2].value); break;
    case FUNCTION_EXIT: function_take(reader, event, KERNEL_FUNCTION_EXIT, of[3].value); break;
    case OLD_MARKER: /* its flags say which: a begin, an end or a counter */
        return kernel_add_driver_marker(kernel, event.ts, event.tid,
                                        of[1].value & 1   ? 'B'
                                        : of[1].value & 2 ? 'E'
                                        : of[1].value & 4 ? 'C'
                                                          : 0,
                                        MAX((int32_t)of[3].value, 0), of[2].bytes, (int64_t)of[4].value);
    case KPROBE: return kprobe_take(reader, event, of[1].bytes, of[2].value);
    case GENERIC: return self_described_take(reader, event, body.bytes);
    default: return rare_take(reader, event, body);
    }
    return true;
}
