/* The text of `perf script`: a line for each sample or record, and under it one for each frame of its stack. */
#include "base/number.h"
#include "decode/pass/text_events.h"
#include "decode/pass/truncated_stacks.h"
#include "import/perf/perf.h"
#include "import/perf/script_records.h"
#include "import/perf/script_text.h"
#include "model/clock.h"
#include "model/modules.h"
#include "model/samples.h"
#include "model/threads.h"
#include "symbols/demangle.h"
#include "symbols/perf_map.h"

typedef struct {
    Location location; /* perf does not repeat the module for one that is inlined into the next frame out */
    StackFrame frame;  /* has no function until it is needed, since a line of the source may follow */
    bool ends_unwinding;
} Frame;

typedef struct {
    Pass *pass;
    Trace *trace;
    Kernel *kernel;
    TextEvents printed;
    ScriptRecords records;
    ScriptWalk walk;
    int64_t offset_ns, last_ns;
    bool has_head; /* that is waiting for the end of its stack */
    ScriptHead head;
    Interner lines; /* of frames: most come again and again */
    Interner sources;
    VEC(Frame) frames;
    IndexVec line_frames, stack; /* into `frames` */
    Map head_frames;             /* into `frames` too, by file, address and function */
    Map variants;                /* see frame_vary() */
    size_t head_count;
    Map named_threads; /* by row of `sample`, for heads that have a task's name and no tid */
} Reader;

/* perf prints an offset in the file for the frames of a stack, and else the address itself. */
static uint32_t frame_keep(Reader *reader, const ScriptFrame *printed) {
    Trace *trace = reader->trace;
    Str module = printed->file.size ? path_file_name(trace, strings_add(&trace->strings, printed->file)) : STR_NULL;
    Frame frame = {{module, printed->address, (module || printed->is_inlined) && !(printed->address >> 32),
                    .is_inlined = printed->is_inlined}};
    if (printed->address == CUT_STACK_ADDRESS) {
        frame.frame = cut_stack_frame(reader->pass, CUT_BY_WEFT);
    } else if (printed->function.size > 0) {
        StackFrame named = demangle_frame(&trace->strings, printed->function, module);
        frame.location.function = named.function;
        frame.location.is_relative &= named.module == module;
        frame.location.module = named.module;
    }
    frame.ends_unwinding = printed->function.size == 0 && printed->address == UINT64_MAX;
    *VEC_ADD(reader->pass->arena, &reader->frames) = frame;
    return (uint32_t)reader->frames.count - 1;
}

/* Returns the number of a copy of a frame that differs in what `key` stands for. `*is_new` says if it is yet to be
 * changed. */
static uint32_t frame_vary(Reader *reader, uint32_t number, uint64_t key, bool *is_new) {
    uint32_t *varied = map_at(&reader->variants, number, key);
    if ((*is_new = *varied == NONE)) {
        Frame copy = {reader->frames.at[number].location, .ends_unwinding = reader->frames.at[number].ends_unwinding};
        *varied = (uint32_t)reader->frames.count;
        *VEC_ADD(reader->pass->arena, &reader->frames) = copy;
    }
    return *varied;
}

/* A sample with no stack has its one frame in its head. */
static void head_frame_take(Reader *reader) {
    const ScriptFrame *frame = &reader->head.frame;
    if (reader->stack.count > 0 || !reader->head.has_frame) return;
    Strings *strings = &reader->trace->strings;
    uint32_t *known =
        map_at(&reader->head_frames, strings_add(strings, frame->file), frame->address ^ checksum_of(frame->function));
    if (*known == NONE) *known = frame_keep(reader, frame);
    *VEC_ADD(reader->pass->arena, &reader->stack) = *known;
}

static void source_take(Reader *reader) {
    const ScriptSource *source = &reader->walk.source;
    if (!reader->has_head || reader->head.is_record) return;
    head_frame_take(reader);
    uint32_t *number = reader->stack.count ? &reader->stack.at[reader->stack.count - 1] : NULL;
    if (!number || reader->frames.at[*number].location.address == CUT_STACK_ADDRESS) return;
    bool is_new;
    *number = frame_vary(reader, *number, pair_key(true, intern_add(&reader->sources, reader->walk.line)), &is_new);
    Location *location = &reader->frames.at[*number].location;
    location->is_inlined |= source->is_inlined;
    if (!is_new || source->file.size == 0) return;
    location->file = strings_add(&reader->trace->strings, source->file);
    location->line = (uint32_t)MIN(source->line, INT32_MAX);
}

/* `module` is that of the frame outside it. */
static StackFrame frame_of(Reader *reader, uint32_t number, Str module) {
    Trace *trace = reader->trace;
    if (UNLIKELY(reader->frames.at[number].location.is_inlined) && !reader->frames.at[number].location.module) {
        number = frame_vary(reader, number, module, &(bool){false});
        reader->frames.at[number].location.module = module;
        reader->frames.at[number].location.is_relative &= module != STR_NULL;
    }
    Frame *frame = &reader->frames.at[number];
    if (LIKELY(frame->frame.function)) return frame->frame;
    bool has_arrow =
        bytes_find(strings_bytes(&trace->strings, frame->location.function), "->") && !frame->location.is_inlined;
    return frame->frame =
               location_frame(trace, has_arrow ? perf_map_split_inlined(trace, frame->location) : frame->location);
}

static const Frame *stack_root(const Reader *reader) {
    return &reader->frames.at[reader->stack.at[reader->stack.count - 1]];
}

static bool stack_has_start(const Reader *reader) {
    return function_starts_thread(strings_bytes(&reader->trace->strings, stack_root(reader)->location.function));
}

/* Both the kernel and perf stop at that many frames. */
static bool stack_is_full(const Reader *reader) {
    if (reader->stack.count < USUAL_MAX_STACK) return false;
    size_t count = 0;
    for (size_t i = 0; i < reader->stack.count; i++)
        count += !reader->frames.at[reader->stack.at[i]].location.is_inlined;
    return count == USUAL_MAX_STACK && stack_root(reader)->location.address != CUT_STACK_ADDRESS &&
           !stack_has_start(reader);
}

/* Where perf's unwinder can go no further, it prints the address -1. Takes that off, and returns whether the stack
 * lacks its start. */
static bool unwinder_end_take(Reader *reader) {
    if (reader->stack.count < 2 || !stack_root(reader)->ends_unwinding) return false;
    reader->stack.count--;
    return !stack_has_start(reader);
}

static uint32_t stack_of(Reader *reader) {
    const char *cut_cause = stack_is_full(reader) ? CUT_BY_KERNEL : unwinder_end_take(reader) ? CUT_BY_PERF : NULL;
    uint32_t stack = cut_cause ? stack_intern(reader->trace, NONE, cut_stack_frame(reader->pass, cut_cause)) : NONE;
    Str module = STR_NULL;
    for (size_t i = reader->stack.count; i-- > 0;) {
        StackFrame frame = frame_of(reader, reader->stack.at[i], module);
        module = frame.module;
        stack = stack_intern(reader->trace, stack, frame);
    }
    return stack;
}

static Str kind_of(Trace *trace, const ScriptHead *head) {
    if (head->event.size == 0) return trace_intern(trace, head->period == NULL_INT ? "count" : "events");
    bool is_clock =
        bytes_start_with(head->event, bytes_of("cpu-clock")) || bytes_start_with(head->event, bytes_of("task-clock"));
    if (is_clock && head->period == NULL_INT) return trace_intern(trace, "cpu"); /* its weight is no time */
    return strings_add(&trace->strings, head->event);
}

/* One row of `thread`, with no tid, stands for all the tasks of a name. */
static uint32_t thread_of_name(Reader *reader, Bytes task, int64_t ts) {
    Trace *trace = reader->trace;
    Str name = strings_add(&trace->strings, task);
    uint32_t utid = thread_at(trace, kernel_process(reader->kernel, -1, ts), (int64_t)INT32_MAX + name, ts);
    trace->thread.tid[utid] = NULL_INT;
    trace->thread.name[utid] = name;
    thread_seen(trace, utid, ts, ts);
    return utid;
}

static void sample_take(Reader *reader, KernelEvent in, const ScriptHead *head) {
    Pass *pass = reader->pass;
    Sample sample = {in.ts, MAX(int_or(head->period, 1), 0), (uint32_t)in.tid,
                     NONE,  kind_of(reader->trace, head),    in.cpu};
    if (pass->parts & PARTS_WITH_STACKS) {
        head_frame_take(reader);
        sample.stack = stack_of(reader);
    }
    Bytes name = head->event.size ? head->event : strings_bytes(&reader->trace->strings, sample.kind);
    if (head->system.size) bytes_split(&name, ':');
    text_events_add(&reader->printed, in, head->system.size ? head->system : bytes_of("perf"), name, head->text,
                    sample.stack);
    if (head->system.size && head->ts != NULL_INT) kernel_add_printed(reader->kernel, in, name, head->text);
    if (UNLIKELY(head->tid == NULL_INT) && head->task.size > 0 && head->task.at[0] != ':')
        sample.utid = *map_at(&reader->named_threads, 0, reader->trace->sample.table.count) =
            thread_of_name(reader, head->task, in.ts);
    else if (!reader->records.is_timed)
        sample.utid = kernel_thread(reader->kernel, in.tid, in.ts);
    if (pass->parts & PART(SAMPLES)) samples_add(reader->trace, sample);
}

static void head_finish(Reader *reader) {
    const ScriptHead *head = &reader->head;
    if (!reader->has_head) return;
    reader->has_head = false;
    bool has_steps = reader->walk.layout.has_time_steps && !head->is_local_time;
    if (head->ts != NULL_INT) reader->last_ns = clock_shift(head->ts, has_steps ? reader->last_ns : 0);
    KernelEvent in = {clock_shift(reader->last_ns, reader->offset_ns), kernel_tid(head->tid),
                      .cpu = head->cpu >= 0 && head->cpu < LIMIT_CORES ? (uint16_t)head->cpu : NULL_U16};
    bool is_timed = head->ts != NULL_INT;
    if (!head->is_record || !is_timed || reader->last_ns != 0)
        script_task_see(&reader->records, in, head->pid,
                        bytes_start_with(head->task, bytes_of(":")) ? (Bytes){0} : head->task);
    if (!head->is_record)
        sample_take(reader, in, head);
    else if (script_record_take(&reader->records, in, head, is_timed && reader->last_ns != 0))
        text_events_add(&reader->printed, in, bytes_of("perf"), head->event, head->text, NONE);
}

static void head_start(Reader *reader, const ScriptHead *head) {
    enum { HEADS_BETWEEN_RELEASES = 1 << 14 };
    head_finish(reader);
    reader->head = *head;
    reader->has_head = true;
    reader->stack.count = 0;
    if (++reader->head_count % HEADS_BETWEEN_RELEASES == 0)
        pass_advance(reader->pass, reader->pass->blob->bytes.at, reader->walk.line.at);
}

static void line_skip(Reader *reader, HealthKind kind) {
    Pass *pass = reader->pass;
    bool is_first = (pass->parts & PART(BASE)) && health_count(pass->trace, pass->source, kind) == 0;
    const char *detail = kind == HEALTH_TRUNCATED ? "its last line is not whole"
                         : is_first ? text_format(pass->arena, "the first is line %zu", reader->walk.lines.number)
                                    : NULL;
    pass_note(pass, kind, 1, detail);
}

static void other_take(Reader *reader) {
    const ScriptWalk *walk = &reader->walk;
    if (script_loss_take(&reader->records, walk->line)) return;
    bool may_be_data = walk->is_under_frame || walk->line.at[0] == '\t';
    for (size_t i = 0; i < walk->line.size; i++) may_be_data |= is_digit(walk->line.at[i]) || walk->line.at[i] < '\t';
    ScriptFrame frame;
    bool is_banner = reader->head_count == 0 && !(script_frame_parse(walk->line, &frame) && frame.ends_in_file) &&
                     !(walk->head.event.size > 0 && walk->head.tid != NULL_INT);
    line_skip(reader, is_banner || script_is_message(walk->line) ? HEALTH_SKIPPED_TEXT
                      : walk->lines.unended                      ? HEALTH_TRUNCATED
                      : may_be_data                              ? HEALTH_SKIPPED_LINE
                                                                 : HEALTH_SKIPPED_TEXT);
}

static void frame_take(Reader *reader) {
    Arena *arena = reader->pass->arena;
    const ScriptWalk *walk = &reader->walk;
    if (UNLIKELY(!reader->has_head && walk->layout.is_headless))
        head_start(reader, &(ScriptHead){.pid = NULL_INT, NULL_INT, NULL_INT, NULL_INT, NULL_INT});
    uint32_t known = intern_find(&reader->lines, walk->line);
    ScriptFrame frame;
    if (UNLIKELY(known == NONE) && script_frame_parse(walk->line, &frame) &&
        !(walk->lines.unended && walk->layout.has_files && !frame.ends_in_file)) {
        known = intern_add(&reader->lines, walk->line);
        *VEC_ADD(arena, &reader->line_frames) = frame_keep(reader, &frame);
    }
    if (UNLIKELY(known == NONE))
        other_take(reader);
    else if (UNLIKELY(!reader->has_head || reader->head.is_record))
        line_skip(reader, HEALTH_SKIPPED_LINE);
    else
        *VEC_ADD(arena, &reader->stack) = reader->line_frames.at[known];
}

/* Whether the last line of a text, which has no ending, lacks what the other heads have. */
static bool head_is_cut(const Reader *reader) {
    const ScriptHead *head = &reader->walk.head, *before = &reader->head;
    if (reader->head_count == 0 || head->is_record || before->is_record) return false;
    return (head->event.size == 0 && before->event.size > 0) ||
           (head->system.size == 0 && before->has_frame && before->frame.ends_in_file && !head->frame.ends_in_file);
}

static void lines_read(Reader *reader) {
    for (ScriptLineKind kind; (kind = script_walk_next(&reader->walk)) != SCRIPT_END;) {
        if (kind == SCRIPT_FRAME)
            frame_take(reader);
        else if (kind == SCRIPT_SOURCE)
            source_take(reader);
        else if (kind == SCRIPT_BLANK)
            head_finish(reader);
        else if (kind == SCRIPT_OTHER)
            other_take(reader);
        else if (reader->walk.lines.unended && head_is_cut(reader))
            line_skip(reader, HEALTH_TRUNCATED);
        else
            head_start(reader, &reader->walk.head);
    }
    head_finish(reader);
    script_records_finish(&reader->records);
}

/* NULL if the text has neither a head nor a frame. */
static const char *clock_find(ScriptWalk walk) {
    ScriptFrame frame;
    for (ScriptLineKind kind; (kind = script_walk_next(&walk)) != SCRIPT_END;) {
        if (kind == SCRIPT_HEAD &&
            (!walk.head.is_record || walk.head.ts != NULL_INT || walk.layout.anchor != ANCHOR_TIME))
            return walk.head.ts == NULL_INT ? CLOCK_NONE : walk.head.is_local_time ? "local time" : "kernel";
        if (kind == SCRIPT_FRAME && walk.layout.is_headless && script_frame_parse(walk.line, &frame)) return CLOCK_NONE;
    }
    return NULL;
}

Status perf_script_read(Pass *pass, Error *error) {
    Trace *trace = pass->trace;
    ScriptWalk walk = {lines_of(pass->blob->bytes), script_layout_find(pass->blob->bytes)};
    const char *clock = clock_find(walk);
    if (!clock)
        return error_set(
            error, STATUS_INPUT,
            "%s: has no line of the form `task tid seconds: event:`; run `perf script` with its usual fields",
            pass->blob->name);
    Kernel *kernel = kernel_new(pass);
    Reader reader = {pass,
                     trace,
                     kernel,
                     {kernel, {pass->arena}},
                     {kernel, walk.layout.anchor == ANCHOR_TIME, {pass->arena}},
                     walk,
                     clock_start_unbounded(trace, pass->source, clock),
                     .lines.arena = pass->arena,
                     .sources.arena = pass->arena,
                     .variants.arena = pass->arena,
                     .head_frames.arena = pass->arena,
                     .named_threads.arena = pass->arena};
    uint32_t first_sample = trace->sample.table.count;
    reader.walk.wants_sources = pass->parts & PARTS_WITH_STACKS;
    lines_read(&reader);
    text_events_deliver(&reader.printed);
    /* Which thread a tid means at each time is known only now, so `utid` has held the tid. */
    for (uint32_t row = first_sample; reader.records.is_timed && row < trace->sample.table.count; row++)
        if (reader.named_threads.count == 0 || map_get(&reader.named_threads, 0, row) == NONE)
            trace->sample.utid[row] = kernel_thread(kernel, (int32_t)trace->sample.utid[row], trace->sample.ts[row]);
    kernel_close(kernel);
    trace->source.os[pass->source] = trace_intern(trace, "Linux");
    return STATUS_OK;
}
