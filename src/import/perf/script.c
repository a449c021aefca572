/* The text of `perf script`: a line for each sample or record, and under it one for each frame of its stack. */
#include "base/lines.h"
#include "base/number.h"
#include "decode/demangle.h"
#include "decode/printed_events.h"
#include "import/perf/perf.h"
#include "import/perf/script_line.h"
#include "model/clock.h"
#include "model/modules.h"
#include "model/samples.h"
#include "model/threads.h"

typedef struct {
    Pass *pass;
    Trace *trace;
    Kernel *kernel;
    PrintedEvents printed;
    int64_t offset_ns;
    Interner lines; /* of frames: most come again and again */
    VEC(StackFrame) line_frames, stack;
} Reader;

static bool is_remark(Bytes line) { return line.size == 0 || line.at[0] == '#'; }

/* Much text has a word and a number before a colon, so one with no time must be followed by a frame. */
bool perf_script_probe(Bytes bytes) {
    enum { PROBE_BYTES = 256 << 10, MOST_STRAY_LINES = 10 };
    Lines lines = lines_of((Bytes){bytes.at, MIN(bytes.size, PROBE_BYTES)});
    ScriptHead head;
    ScriptFrame frame;
    int stray = 0;
    for (Bytes line; stray < MOST_STRAY_LINES && lines_next(&lines, &line) && !memchr(line.at, 0, line.size);) {
        if (is_remark(line)) continue;
        if (!script_head_parse(line, &head)) {
            stray++;
            continue;
        }
        if (head.ts != NULL_INT && head.event.size > 0 && head.tid != NULL_INT &&
            (head.period != NULL_INT || head.cpu != NULL_INT))
            return true;
        return (script_frame_find(head.text, &frame) && frame.file.size > 0) ||
               (lines_next(&lines, &line) && line.size > 0 && line.at[0] <= ' ' && script_frame_parse(line, &frame));
    }
    return false;
}

/* perf prints an offset in the file for the frames of a stack, and else the address itself. */
static StackFrame frame_of(Reader *reader, const ScriptFrame *frame) {
    Trace *trace = reader->trace;
    Str module = frame->file.size ? path_file_name(trace, strings_add(&trace->strings, frame->file)) : STR_NULL;
    if (frame->function.size) return demangle_frame(&trace->strings, frame->function, module);
    return (StackFrame){address_label(trace, frame->address >> 32 ? STR_NULL : module, frame->address), module};
}

/* Takes the lines of a stack, which have an indent and end at an empty line. Some may be places in the source. */
static void frames_take(Reader *reader, Lines *lines) {
    Arena *arena = reader->pass->arena;
    reader->stack.count = 0;
    Lines ahead = *lines;
    for (Bytes line; lines_next(&ahead, &line) && line.size > 0 && line.at[0] <= ' '; *lines = ahead) {
        uint32_t known = intern_find(&reader->lines, line);
        ScriptFrame frame;
        if (known == NONE && line.at[0] != '\t' && script_head_parse(line, &(ScriptHead){0})) return;
        if (ahead.unended && line.at[line.size - 1] != ')') {
            pass_note(reader->pass, HEALTH_TRUNCATED, 1, "its last line is not whole");
            continue;
        }
        if (known == NONE && script_frame_parse(line, &frame)) {
            known = intern_add(&reader->lines, line);
            *VEC_ADD(arena, &reader->line_frames) = frame_of(reader, &frame);
        }
        if (known != NONE) *VEC_ADD(arena, &reader->stack) = reader->line_frames.at[known];
    }
}

static int32_t number_after(Bytes text, const char *label) {
    const uint8_t *at = bytes_find(text, label);
    Bytes rest = bytes_trim(at ? bytes_between(at + strlen(label), text.at + text.size) : (Bytes){0});
    size_t size = 0;
    while (size < rest.size && is_digit(rest.at[size])) size++;
    return kernel_tid(parse_scaled((Bytes){rest.at, size}, 0));
}

static void record_take(Reader *reader, KernelEvent in, Bytes name, Bytes text) {
    Kernel *kernel = reader->kernel;
    bool leaves = bytes_start_with(text, bytes_of("OUT"));
    bool is_preempted = bytes_find(text, "preempt");
    if (bytes_are(name, "SWITCH")) {
        kernel_add_switch_record(kernel, in, leaves, is_preempted, NULL);
    } else if (bytes_are(name, "SWITCH_CPU_WIDE")) {
        bytes_split(&text, ':');
        kernel_add_switch_record(kernel, in, leaves, is_preempted, &(int32_t){number_after(text, "/")});
    } else if (bytes_are(name, "EXIT")) {
        kernel_add_exit(kernel, in, number_after(text, ":"));
    } else if (bytes_are(name, "FORK") && number_after(text, "(") > 0) {
        kernel_task(kernel, number_after(text, ":"))->pid = number_after(text, "(");
        bytes_split(&text, ')');
        kernel_task(kernel, in.tid)->pid = MAX(number_after(text, "("), 0);
    } else if (bytes_are(name, "COMM") && memrchr(text.at, ':', text.size)) {
        Bytes ids = bytes_between(memrchr(text.at, ':', text.size), text.at + text.size);
        if (number_after(ids, ":") > 0) kernel_task(kernel, number_after(ids, "/"))->pid = number_after(ids, ":");
    } else if (bytes_are(name, "LOST")) {
        pass_lose(reader->pass, NONE, in.ts, in.ts, MAX(number_after(text, "lost"), 1));
    }
}

/* A tracepoint's name is `system:event`; the letters after another event's colon say how it was counted. */
static Bytes system_take(Bytes *name) {
    Bytes event = *name, system = bytes_split(&event, ':');
    bool is_tracepoint = false;
    for (size_t i = 0; i < event.size; i++) is_tracepoint |= !strchr("ukhIGHpPSDWeb/", event.at[i]);
    if (!is_tracepoint || bytes_find(*name, "=") || bytes_find(*name, "/")) return (Bytes){0};
    *name = event;
    return system;
}

static void head_take(Reader *reader, const ScriptHead *head) {
    Trace *trace = reader->trace;
    Bytes name = head->event.size ? head->event : bytes_of(head->period == NULL_INT ? "count" : "events");
    bool is_record = bytes_skip(&name, "PERF_RECORD_");
    if (is_record && head->ts == 0) return; /* perf made it up */
    KernelEvent in = {clock_shift(int_or(head->ts, 0), reader->offset_ns), kernel_tid(head->tid),
                      .cpu = head->cpu >= 0 && head->cpu < LIMIT_CORES ? (uint16_t)head->cpu : NULL_U16};
    if (head->pid > 0) kernel_task(reader->kernel, in.tid)->pid = head->pid;
    if (!bytes_start_with(head->task, bytes_of(":"))) kernel_name_task(reader->kernel, in.tid, head->task);
    Sample sample = {in.ts, MAX(int_or(head->period, 1), 0),    (uint32_t)in.tid,
                     NONE,  strings_add(&trace->strings, name), in.cpu};
    if (head->period == NULL_INT &&
        (bytes_start_with(name, bytes_of("cpu-clock")) || bytes_start_with(name, bytes_of("task-clock"))))
        sample.kind = trace_intern(trace, "cpu"); /* its weight is no time */
    Bytes system = is_record ? (Bytes){0} : system_take(&name);
    ScriptFrame frame;
    if (reader->stack.count == 0 && !is_record && !system.size && script_frame_find(head->text, &frame))
        *VEC_ADD(reader->pass->arena, &reader->stack) = frame_of(reader, &frame);
    for (size_t i = reader->stack.count; (reader->pass->parts & PARTS_WITH_STACKS) && i-- > 0;)
        sample.stack = stack_intern(trace, sample.stack, reader->stack.at[i]);
    printed_events_add(&reader->printed, in, system.size ? system : bytes_of("perf"), name, head->text, sample.stack);
    if (is_record) record_take(reader, in, name, head->text);
    if (system.size) kernel_add_printed(reader->kernel, in, name, head->text);
    if (!is_record && (reader->pass->parts & PART_SAMPLES)) samples_add(trace, sample);
}

Status perf_script_read(Pass *pass, Error *error) {
    enum { HEADS_BETWEEN_RELEASES = 1 << 14 };
    Trace *trace = pass->trace;
    Bytes text = pass->blob->bytes;
    Lines lines = lines_of(text);
    ScriptHead head;
    bool any = false;
    for (Bytes line; !any && lines_next(&lines, &line);) any = !is_remark(line) && script_head_parse(line, &head);
    if (!any)
        return error_set(
            error, STATUS_INPUT,
            "%s: has no line of the form `task tid seconds: event:`; run `perf script` with its usual fields",
            pass->blob->name);
    Kernel *kernel = kernel_new(pass);
    Reader reader = {pass,
                     trace,
                     kernel,
                     {kernel, {pass->arena}},
                     clock_start_unbounded(trace, pass->source, head.ts == NULL_INT ? CLOCK_NONE : "kernel"),
                     {pass->arena}};
    uint32_t first_sample = trace->sample.table.count;
    size_t count = 0;
    lines = lines_of(text);
    for (Bytes line; lines_next(&lines, &line);) {
        if (is_remark(line)) continue;
        if (!script_head_parse(line, &head) || (lines.unended && head.event.size == 0)) {
            pass_note(pass, lines.unended ? HEALTH_TRUNCATED : HEALTH_SKIPPED_LINE, 1, NULL);
            continue;
        }
        frames_take(&reader, &lines);
        head_take(&reader, &head);
        if (++count % HEADS_BETWEEN_RELEASES == 0) pass_advance(pass, text.at, line.at);
    }
    printed_events_deliver(&reader.printed);
    for (uint32_t row = first_sample; row < trace->sample.table.count; row++) /* it has held a tid until now */
        trace->sample.utid[row] = kernel_thread(kernel, (int32_t)trace->sample.utid[row], trace->sample.ts[row]);
    kernel_close(kernel);
    trace->source.os[pass->source] = trace_intern(trace, "Linux");
    return STATUS_OK;
}
