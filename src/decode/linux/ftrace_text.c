#include "decode/linux/ftrace_text.h"

#include "base/number.h"
#include "decode/linux/function_graph.h"
#include "model/clock.h"

/* Old kernels print a marker under the name `0`, and trace-cmd under `print`, after the function that wrote it. */
static bool marker_text(const FtraceLine *line, Bytes *text) {
    *text = line->text;
    if (!bytes_are(line->name, "print") && !bytes_are(line->name, "bprint") && !bytes_are(line->name, "bputs"))
        return bytes_are(line->name, "0");
    if (text->size > 1 && text->at[1] != '|') word_take(text);
    *text = bytes_trim(*text);
    bytes_skip(text, "buf=");
    return true;
}

/* Returns whether the event meant anything to the kernel's builder. */
static bool line_take(Kernel *kernel, TextEvents *printed, const FtraceLine *line) {
    KernelEvent in = {line->ts, line->tid, .state = line->in_interrupt, .cpu = line->cpu};
    ftrace_task_see(kernel, line->ts, line);
    if (printed) text_events_add(printed, in, (Bytes){0}, line->name, line->text, NONE);
    Bytes marker;
    return marker_text(line, &marker) ? kernel_add_marker(kernel, line->ts, line->tid, marker)
                                      : kernel_add_printed(kernel, in, line->name, line->text);
}

/* Each core has its own buffer, so a loss lasts from one of its lines to its next. */
typedef struct {
    int64_t last_ts, lost;
    bool is_seen;
} CoreText;

typedef VEC(CoreText) CoreTextVec;

/* `CPU:1 [LOST 20 EVENTS]` from the kernel, and `CPU:1 [20 EVENTS DROPPED]` from trace-cmd. */
static bool loss_take(Kernel *kernel, CoreTextVec *cores, Bytes text, int64_t ts) {
    text = bytes_trim(text);
    if (!bytes_skip(&text, "CPU:") || !bytes_find(text, "EVENTS")) return false;
    int64_t cpu = parse_scaled(bytes_trim(bytes_split(&text, '[')), 0);
    bytes_skip(&text, "LOST ");
    int64_t count = MAX(parse_scaled(word_take(&text), 0), 1);
    if (ts == NULL_INT)
        pass_note(kernel->pass, HEALTH_LOST_BEFORE_START, count, NULL);
    else if (cpu >= 0 && cpu < (int64_t)cores->count && cores->at[cpu].is_seen)
        cores->at[cpu].lost += MIN(count, UINT32_MAX);
    else
        pass_note_loss(kernel->pass, NONE, ts, ts, count);
    return true;
}

static void core_advance(Kernel *kernel, CoreText *core, int64_t ts) {
    if (core->lost > 0) pass_note_loss(kernel->pass, NONE, MIN(core->last_ts, ts), ts, core->lost);
    *core = (CoreText){ts, 0, true};
}

/* `# entries-in-buffer/entries-written: 10/5000` */
static void overwritten_note(Kernel *kernel, Bytes text) {
    if (!bytes_skip(&text, "# entries-in-buffer/entries-written: ")) return;
    int64_t kept = parse_scaled(bytes_split(&text, '/'), 0), written = parse_scaled(word_take(&text), 0);
    if (kept >= 0 && written > kept) pass_note(kernel->pass, HEALTH_LOST_BEFORE_START, written - kept, NULL);
}

/* What the tracers themselves print around events. */
static bool is_remark(Bytes text) {
    static const char *const starts[] = {"#", "cpus=", "version =", "TRACE:", "capturing trace", "CPU ", "-----"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (bytes_start_with(text, bytes_of(starts[i]))) return true;
    return text.size == 0;
}

/* Whether a line has a piece of an event that would count: a core, a time, a marker or a thread's id. */
static bool may_hold_data(Bytes text) {
    for (size_t i = 1; i < text.size; i++)
        if ((text.at[i] == ':' && is_digit(text.at[i - 1])) || (is_digit(text.at[i]) && strchr("[|", text.at[i - 1])))
            return true;
    return bytes_find(text, "pid=") || bytes_find(text, "prio=");
}

/* A last line may just lack its ending. One that stops inside a thread's id lacks the priority after that, and one that
 * stops inside its event's name has nothing more. */
static bool stops_early(const FtraceLine *line) {
    KernelMeaning meaning = kernel_meaning(line->name);
    Bytes text = line->text;
    if (meaning == MEANS_SWITCH)
        return !bytes_find(text, " next_prio") && !(bytes_find(text, " ==> ") && bytes_cut_suffix(&text, "]"));
    if (meaning == MEANS_WAKE) return !bytes_find(text, " prio") && !bytes_find(text, "]");
    return text.size == 0 || bytes_equal(text, line->name);
}

int64_t ftrace_text_parent_offset(Bytes text) {
    static const char mark[] = "trace_event_clock_sync: parent_ts=";
    const uint8_t *found = bytes_find(text, mark), *start = found;
    if (!found) return 0;
    while (start > text.at && start[-1] != '\n') start--;
    Bytes rest = bytes_between(found + sizeof mark - 1, text.at + text.size);
    int64_t parent_ts = parse_scaled(word_take(&rest), 9);
    FtraceLine line;
    bool tells = parent_ts > 0 && parent_ts < TS_LIMIT && ftrace_line_parse(bytes_between(start, rest.at), &line) &&
                 line.ts > 0 && line.ts < TS_LIMIT;
    return tells ? parent_ts - line.ts : 0;
}

typedef struct {
    Kernel *kernel;
    TextEvents *printed;
    FunctionGraph graph;
    CoreTextVec cores;
    int64_t last_ts, count;
    bool may_go_on; /* the last event is free text, which may have several lines */
} Reader;

static void stray_take(Reader *reader, Bytes text, bool is_unended) {
    Pass *pass = reader->kernel->pass;
    overwritten_note(reader->kernel, text);
    text = bytes_trim(text);
    if (is_remark(text) || loss_take(reader->kernel, &reader->cores, text, reader->last_ts)) return;
    if (reader->count == 0 && !may_hold_data(text) && !bytes_find(text, "="))
        pass_note(pass, HEALTH_SKIPPED_TEXT, 1, NULL);
    else if (bytes_start_with(text, bytes_of("=> ")) || (reader->may_go_on && !is_unended && !may_hold_data(text)))
        pass_note(pass, HEALTH_SKIPPED_TEXT, 1, "only the first line of a message or of a stack trace is read");
    else if (is_unended)
        pass_note(pass, HEALTH_TRUNCATED, 1, "its last line is not whole");
    else
        pass_note(pass, HEALTH_SKIPPED_LINE, 1, NULL);
}

/* False if it turns out to be no event. */
static bool event_take(Reader *reader, FtraceLine *line, int64_t offset_ns) {
    Kernel *kernel = reader->kernel;
    bool is_timed = line->ts != NULL_INT;
    if (line->ts == 0 && reader->last_ts != NULL_INT && bytes_find(line->text, "trace_event_clock_sync"))
        line->ts = reader->last_ts;
    else if (is_timed)
        line->ts = clock_shift(line->ts, offset_ns);
    if (bytes_start_with(line->name, bytes_of("funcgraph_")) && !graph_take(&reader->graph, line)) return false;
    if (line->name.size == 0 || bytes_are(line->name, "funcgraph_switch")) return true;
    if (line->ts == NULL_INT) {
        pass_note(kernel->pass, HEALTH_BAD_EVENT, 1, "a function graph needs the option funcgraph-abstime for them");
        return true;
    }
    reader->last_ts = line->ts;
    if (line->cpu < LIMIT_CORES) {
        core_advance(kernel, VEC_AT(kernel->pass->arena, &reader->cores, line->cpu), line->ts);
        kernel_see_core(kernel, line->cpu, line->ts);
    }
    reader->may_go_on =
        !line_take(kernel, reader->printed, line) && !bytes_start_with(line->name, bytes_of("funcgraph_"));
    reader->count++;
    return true;
}

static bool line_parse(Bytes text, FtraceLine *line) {
    return ftrace_line_parse(text, line) || (!bytes_start_with(text, bytes_of("#")) &&
                                             (ftrace_latency_line_parse(text, line) || graph_line_parse(text, line)));
}

const char *ftrace_text_clock(Bytes text) {
    Lines lines = lines_of(text);
    FtraceLine line;
    while (lines_next(&lines, &text))
        if (line_parse(text, &line) && line.name.size > 0)
            return line.ts == NULL_INT ? "its calls end to end" : line.is_relative ? "since its start" : "kernel";
    return NULL;
}

int64_t ftrace_text_read(Kernel *kernel, TextEvents *printed, Bytes text, int64_t offset_ns) {
    enum { LINES_BETWEEN_RELEASES = 1 << 16 };
    Reader reader = {kernel, printed, {kernel, offset_ns, {kernel->pass->arena}}, .last_ts = NULL_INT};
    Lines lines = lines_of(text);
    for (Bytes raw; lines_next(&lines, &raw);) {
        FtraceLine line;
        bytes_cut_suffix(&raw, "\\n\\"); /* old systrace pages hold the text as a JavaScript string */
        if (!line_parse(raw, &line) || (lines.unended && stops_early(&line)) || !event_take(&reader, &line, offset_ns))
            stray_take(&reader, raw, lines.unended);
        if (lines.number % LINES_BETWEEN_RELEASES == 0 && printed) pass_advance(kernel->pass, text.at, raw.at);
    }
    for (size_t cpu = 0; cpu < reader.cores.count; cpu++) core_advance(kernel, &reader.cores.at[cpu], reader.last_ts);
    graph_finish(&reader.graph);
    return reader.count;
}
