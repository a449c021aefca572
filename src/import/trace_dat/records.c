/* From each record to its row of `event`, and to what it tells of the machine. */
#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "import/trace_dat/reader.h"

/* Each line has a tid, and then its name or its pid. */
static void tasks_take(Reader *reader, Bytes text, bool has_pids) {
    while (text.size > 0) {
        Bytes value = bytes_split(&text, '\n');
        uint32_t *index = map_at(&reader->task_indexes, 0, (uint64_t)parse_scaled(word_take(&value), 0));
        if (*index == NONE) *index = (uint32_t)reader->tasks.count;
        SavedTask *task = VEC_AT(reader->pass->arena, &reader->tasks, *index);
        value = bytes_trim(value);
        if (has_pids)
            task->pid = parse_scaled(value, 0);
        else if (!bytes_start_with(value, bytes_of("<")))
            task->name = dat_name(value);
    }
}

void records_begin(Reader *reader) {
    Arena *arena = reader->pass->arena;
    reader->symbols = (KernelSymbols){arena, .stored = &reader->dat.kallsyms};
    reader->events = (TextEvents){reader->kernel, {arena}};
    reader->tracepoints = (TracepointReader){reader->kernel, .symbols = &reader->symbols, .printed.arena = arena};
    reader->graph = (FunctionGraph){reader->kernel, 0, {arena}};
    reader->task_indexes = reader->first_streams = (Map){arena};
    tasks_take(reader, reader->dat.task_names, false);
    VEC_EACH(const TextOption, option, reader->dat.options) {
        if (option->id == OPTION_PIDS) tasks_take(reader, option->text, true);
    }
}

static RecordKind kind_new(Reader *reader, const EventFormat *event) {
    Pass *pass = reader->pass;
    Trace *trace = pass->trace;
    const TracepointFormat *format = &event->tracepoint->format;
    EventTypeKey key = event_type_unknown(pass->source);
    key.provider = strings_add(&trace->strings, dat_name(event->text->system));
    key.name = strings_add(&trace->strings, format->name);
    key.layout = event->role == ROLE_MESSAGE
                     ? events_add_layout(trace, (Layout){&(Field){.span = 1, .kind = FIELD_WORDS}, 1})
                     : tracepoint_layout_add(trace, pass->arena, format);
    uint32_t type = pass_add_type(pass, &key);
    return (RecordKind){event,
                        type,
                        pass_wants_type(pass, type),
                        tracepoint_field(format, "common_pid"),
                        tracepoint_field(format, event->role == ROLE_MESSAGE    ? "buf"
                                                 : event->role == ROLE_FUNCTION ? "ip"
                                                 : event->role == ROLE_STACK    ? "caller"
                                                                                : "func"),
                        tracepoint_field(format, "parent_ip"),
                        tracepoint_field(format, "depth"),
                        tracepoint_field(format, "calltime"),
                        tracepoint_field(format, "rettime"),
                        tracepoint_field(format, "size")};
}

/* Returns NULL if the file has no format for the record. */
static const RecordKind *kind_of(Reader *reader, Bytes record) {
    const EventFormat *format = dat_format(&reader->dat, record);
    if (!format) return NULL;
    RecordKind *kind = VEC_AT(reader->pass->arena, &reader->kinds, format - reader->dat.formats.at);
    if (UNLIKELY(!kind->format)) *kind = kind_new(reader, format);
    return kind;
}

/* Two instances that have the same tracepoint record each of its events twice. Only one of them counts. */
static bool is_repeat(Reader *reader, const Stream *stream, const RecordKind *kind) {
    if (LIKELY(!reader->has_instances)) return false;
    uint32_t index = (uint32_t)(stream - reader->streams.at),
             *first = map_at(&reader->first_streams, stream->cpu, kind->type);
    if (*first == NONE) *first = index;
    return *first != index;
}

/* A message of trace_printk() has the name of its function before it. */
static void message_take(Reader *reader, KernelEvent in, Bytes text) {
    if (text.size > 1 && text.at[1] != '|') word_take(&text);
    kernel_add_marker(reader->kernel, in.ts, in.tid, text);
}

static void call_take(Reader *reader, const RecordKind *kind, KernelEvent in, Bytes record) {
    int64_t address = tracepoint_int(record, &kind->subject), depth = tracepoint_int(record, &kind->depth);
    if (address == NULL_INT || depth == NULL_INT) {
        pass_note(reader->pass, HEALTH_BAD_PAYLOAD, 1, NULL);
        return;
    }
    bool enters = kind->format->role == ROLE_ENTRY;
    GraphStep step = {kernel_function_name(&reader->symbols, (uint64_t)address), NULL_INT,
                      (size_t)MIN(MAX(depth, 0), INT32_MAX), enters, !enters};
    char label[24];
    if (step.name.size == 0) {
        snprintf(label, sizeof label, "0x%" PRIx64, (uint64_t)address);
        step.name = bytes_of(label);
    }
    int64_t from = tracepoint_int(record, &kind->call_time), to = tracepoint_int(record, &kind->return_time);
    if (from >= 0 && to >= from) step.dur = MIN(ticks_to_ns(&reader->dat, (uint64_t)(to - from)), TS_LIMIT / 4);
    graph_step(&reader->graph, &(FtraceLine){.ts = in.ts, .tid = in.tid, .cpu = in.cpu}, step);
}

/* Returns the stack of a `function` or a `kernel_stack`, or NONE. Old kernels end their frames with -1. */
static uint32_t frames_add(Reader *reader, const RecordKind *kind, int64_t ts, Bytes record) {
    enum { MOST_FRAMES = 1024 };
    uint64_t addresses[MOST_FRAMES];
    size_t count = 0, size = reader->dat.long_size;
    if (kind->format->role == ROLE_FUNCTION) {
        addresses[count++] = (uint64_t)int_or(tracepoint_int(record, &kind->subject), 0);
        addresses[count] = (uint64_t)int_or(tracepoint_int(record, &kind->caller), 0);
        count += addresses[count] != 0;
    } else {
        Cursor in = cursor_of(record);
        cursor_skip(&in, kind->subject.offset);
        int64_t most = MIN(int_or(tracepoint_int(record, &kind->frame_count), MOST_FRAMES), MOST_FRAMES);
        while ((int64_t)count < most && (addresses[count] = cursor_uint(&in, size)) != 0 &&
               addresses[count] != (size == 4 ? UINT32_MAX : UINT64_MAX))
            count++;
    }
    return stacks_add(&reader->pass->stacks, 0, ts, addresses, count);
}

static void event_keep(Reader *reader, Stream *stream, const RecordKind *kind, KernelEvent in, Bytes payload) {
    Pass *pass = reader->pass;
    EventRole role = kind->format->role;
    uint32_t stack = (role == ROLE_FUNCTION || role == ROLE_STACK) && (pass->parts & PART(STACKS))
                         ? frames_add(reader, kind, in.ts, payload)
                         : NONE;
    /* A stack is recorded just after the event that it belongs to. */
    Event *before = role == ROLE_STACK && stream->last_event ? &reader->events.events.at[stream->last_event - 1] : NULL;
    if (before && before->utid == (uint32_t)in.tid) before->stack = stack;
    stream->last_event = 0;
    if (!kind->is_wanted) return;
    *VEC_ADD(pass->arena, &reader->events.events) = (Event){
        in.ts, payload.at, (uint32_t)payload.size, kind->type, (uint32_t)in.tid, stream->context, stack, in.cpu};
    if (role != ROLE_STACK) stream->last_event = reader->events.events.count;
}

static void thread_see(Reader *reader, Stream *stream, KernelEvent in) {
    if (stream->run && reader->runs.at[stream->run - 1].tid == in.tid) {
        reader->runs.at[stream->run - 1].last_ts = in.ts;
        return;
    }
    *VEC_ADD(reader->pass->arena, &reader->runs) = (ThreadRun){in.ts, in.ts, in.tid};
    stream->run = reader->runs.count;
    uint32_t index = map_get(&reader->task_indexes, 0, (uint64_t)in.tid);
    const SavedTask *task = index == NONE ? NULL : &reader->tasks.at[index];
    if (task) kernel_see_task(reader->kernel, in.ts, in.tid, task->pid, task->name, SEEN_LATER);
}

void record_take(Reader *reader, Stream *stream, int64_t ts) {
    Pass *pass = reader->pass;
    Bytes record = stream->walk.record;
    const RecordKind *kind = kind_of(reader, record);
    if (!kind) {
        pass_note(pass, HEALTH_DROPPED_RECORD, 1, "the file lacks their format");
        return;
    }
    const Tracepoint *tracepoint = kind->format->tracepoint;
    EventRole role = kind->format->role;
    KernelEvent in = {ts, kernel_tid(tracepoint_int(record, &kind->tid)), .cpu = stream->cpu};
    pass->trace->event_type.count[kind->type] += (pass->parts & PART(BASE)) != 0;
    span_cover(&reader->kernel->seen, ts);
    kernel_see_core(reader->kernel, in.cpu, ts);
    thread_see(reader, stream, in);
    if (tracepoint->meaning == MEANS_EXIT || tracepoint->meaning == MEANS_LIFETIME) stream->run = 0;
    Bytes payload = role == ROLE_MESSAGE ? bytes_trim(tracepoint_text(record, &kind->subject)) : record;
    event_keep(reader, stream, kind, in, payload);
    if (role == ROLE_MESSAGE)
        message_take(reader, in, payload);
    else if (role == ROLE_ENTRY || role == ROLE_EXIT)
        call_take(reader, kind, in, record);
    else if (tracepoint->meaning != MEANS_NOTHING && !is_repeat(reader, stream, kind))
        tracepoint_take(&reader->tracepoints, tracepoint, in, record);
}

static StackFrame frame_name(void *context, CodeAddress at, bool *varies) {
    Reader *reader = context;
    Trace *trace = reader->pass->trace;
    Bytes name = kernel_function_name(&reader->symbols, at.address);
    *varies = false;
    reader->pass->symbolizer.unnamed += name.size == 0;
    if (name.size == 0) name = bytes_of(text_format(reader->pass->arena, "0x%" PRIx64, at.address));
    return (StackFrame){strings_add(&trace->strings, name), trace_intern(trace, KERNEL_MODULE)};
}

/* Each thread that has a record gets its row, whether or not this pass wants that record. */
void records_finish(Reader *reader) {
    graph_finish(&reader->graph);
    kernel_resolve_tasks(reader->kernel);
    VEC_EACH(const ThreadRun, run, reader->runs) {
        kernel_thread(reader->kernel, run->tid, run->first_ts);
        kernel_thread(reader->kernel, run->tid, run->last_ts);
    }
    arena_release(reader->pass->arena, reader->runs.at);
    text_events_deliver(&reader->events);
    pass_name_stacks(reader->pass, frame_name, reader);
}
