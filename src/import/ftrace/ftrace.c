#include "import/ftrace/ftrace.h"

#include <strings.h>

#include "base/inflater.h"
#include "base/number.h"
#include "decode/ftrace_text_graph.h"
#include "model/clock.h"
#include "model/threads.h"

static bool is_page(Bytes bytes) {
    bytes = bytes_trim(bytes_without_bom((Bytes){bytes.at, MIN(bytes.size, 256)}));
    return bytes.size > 9 && (strncasecmp((const char *)bytes.at, "<!doctype", 9) == 0 ||
                              strncasecmp((const char *)bytes.at, "<html", 5) == 0);
}

/* A page has the whole of a viewer before its data. */
static Bytes text_of(Bytes bytes) {
    static const char *const marks[] = {"class=\"trace-data\"", "linuxPerfData", "# tracer: "};
    if (!is_page(bytes)) return bytes;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const uint8_t *mark = bytes_find(bytes, marks[i]);
        if (mark) return bytes_between(mark, bytes.at + bytes.size);
    }
    return (Bytes){0};
}

/* Takes off the next stretch of ftrace's lines. In a page, each reaches from its header or first event to the end of
 * its script, or of its JavaScript string. Empty at the end. */
static Bytes stretch_take(Bytes *rest) {
    Lines lines = lines_of(*rest);
    const uint8_t *start = NULL, *end = rest->at + rest->size;
    for (Bytes line; lines_next(&lines, &line);) {
        bool is_event = ftrace_line_parse(line, &(FtraceLine){0});
        if (!start && (is_event || bytes_start_with(bytes_trim(line), bytes_of("# tracer: ")))) start = line.at;
        const uint8_t *tag = bytes_find(line, "</script>");
        if (!start || (!tag && (is_event || !bytes_cut_suffix(&line, "\";")))) continue;
        end = is_event ? tag : line.at;
        break;
    }
    *rest = lines.rest;
    return start ? bytes_between(start, end) : (Bytes){0};
}

/* What `atrace -z` writes after its banner: a zlib stream. Empty if this is not that. */
static Bytes packed_text(Bytes bytes, bool *has_returns) {
    enum { MOST_BANNER_BYTES = 1024, DEFLATE = 0x78, HEADER_CHECK = 31 };
    const uint8_t *mark = bytes_find((Bytes){bytes.at, MIN(bytes.size, MOST_BANNER_BYTES)}, "TRACE:");
    Bytes rest = mark ? bytes_between(mark + strlen("TRACE:"), bytes.at + bytes.size) : (Bytes){0};
    *has_returns = bytes_skip(&rest, "\r");
    bool is_packed = bytes_skip(&rest, "\n") && rest.size > 2 && rest.at[0] == DEFLATE &&
                     (rest.at[0] << 8 | rest.at[1]) % HEADER_CHECK == 0 && !(rest.at[1] & ' ');
    return is_packed ? rest : (Bytes){0};
}

void ftrace_expand(Arena *arena, Blob *blob, const ReadOptions *options) {
    (void)options;
    bool has_returns;
    Bytes packed = packed_text(blob->bytes, &has_returns);
    if (packed.size == 0) return;
    Arena *scratch = arena_new(arena);
    Text mended = {.arena = scratch}, plain = {.arena = scratch};
    /* `adb shell` may have put a CR before every LF, in the stream too. */
    for (size_t i = 0; has_returns && i < packed.size; i++)
        if (packed.at[i] != '\r' || i + 1 == packed.size || packed.at[i + 1] != '\n')
            text_add_char(&mended, (char)packed.at[i]);
    if (!inflater_add_zlib(inflater_new(scratch, blob), has_returns ? text_bytes(&mended) : packed, &plain) &&
        !blob->damage)
        blob->damage = "its compressed text is cut short or damaged";
    Spool *spool = spool_open(scratch);
    spool_write(spool, text_bytes(&plain));
    spool_map(spool, arena, blob);
    arena_free(scratch);
}

static bool line_parse(Bytes text, FtraceLine *line) {
    return ftrace_line_parse(text, line) || (graph_line_parse(text, line) && line->name.size > 0);
}

/* `perf script` can print a line of the same shape, if a task's name ends in a number. There, a period or an event such
 * as `sched:sched_switch` follows the time. */
static bool line_is_typical(Bytes text) {
    FtraceLine line;
    if (!ftrace_line_parse(text, &line)) return graph_line_parse(text, &line) && bytes_find(text, " us ");
    return !bytes_find(line.name, ":") && !bytes_find(line.name, "-") && !bytes_find(line.name, "PERF_RECORD") &&
           (!is_digit(line.name.at[0]) || bytes_are(line.name, "0"));
}

bool ftrace_probe(Bytes bytes) {
    enum { PROBE_BYTES = 64 << 10 };
    if (packed_text(bytes, &(bool){0}).size > 0) return true;
    Lines lines = lines_of(is_page(bytes) ? text_of(bytes) : (Bytes){bytes.at, MIN(bytes.size, PROBE_BYTES)});
    for (Bytes text; lines_next(&lines, &text) && !memchr(text.at, 0, text.size);)
        if (bytes_start_with(text, bytes_of("# tracer: ")) || line_is_typical(text)) return true;
    return false;
}

/* A page may have what `ps` printed: `USER PID ... NAME COMM` for processes, and `USER PID TID CMD` for threads.
 * Returns the names of processes, by pid. */
static Map process_dump_read(Kernel *kernel, Bytes page) {
    Map names = {kernel->pass->arena};
    const uint8_t *start = bytes_find(page, "\nPROCESS DUMP");
    Lines lines = lines_of(start ? bytes_between(start, page.at + page.size) : (Bytes){0});
    bool of_threads = false;
    for (Bytes line; lines_next(&lines, &line) && !bytes_find(line, "</script>");) {
        if (bytes_are(word_take(&line), "USER")) of_threads = bytes_find(line, "TID");
        int32_t pid = kernel_tid(parse_scaled(word_take(&line), 0)),
                tid = kernel_tid(parse_scaled(word_take(&line), 0));
        if (pid <= 0 || tid < 0) continue;
        if (of_threads) {
            kernel_task(kernel, tid)->pid = pid;
            continue;
        }
        for (Bytes state; (state = word_take(&line)).size > 0 && (state.size > 1 || is_digit(state.at[0]));) continue;
        *map_at(&names, 0, (uint64_t)pid) = strings_add(&kernel->pass->trace->strings, word_take(&line));
    }
    return names;
}

Status ftrace_read(Pass *pass, Error *error) {
    Trace *trace = pass->trace;
    Bytes bytes = pass->blob->bytes;
    Lines lines = lines_of(text_of(bytes));
    bool any = false;
    FtraceLine first;
    for (Bytes text; !any && lines_next(&lines, &text);) any = line_parse(text, &first);
    if (!any)
        return error_set(
            error, STATUS_INPUT,
            "%s: has no line of the form `task-tid [cpu] seconds: event: ...`; enable some events, and turn off the latency format",
            pass->blob->name);
    Kernel *kernel = kernel_new(pass);
    Map names = process_dump_read(kernel, is_page(bytes) ? text_of(bytes) : (Bytes){0});
    PrintedEvents printed = {kernel, {pass->arena}};
    int64_t offset_ns =
        clock_start_unbounded(trace, pass->source, first.ts == NULL_INT ? "its calls end to end" : "kernel");
    if (!is_page(bytes)) ftrace_text_read(kernel, &printed, bytes, offset_ns);
    for (Bytes page = is_page(bytes) ? text_of(bytes) : (Bytes){0}; page.size > 0;)
        ftrace_text_read(kernel, &printed, stretch_take(&page), offset_ns);
    const uint8_t *json = is_page(bytes) ? bytes_find(text_of(bytes), "\"traceEvents\"") : NULL;
    Bytes rest = json ? bytes_between(json, bytes.at + bytes.size) : (Bytes){0};
    pass_note(pass, HEALTH_UNREADABLE_FILE, bytes_find(rest, "\"X\"") || bytes_find(rest, "\"B\""),
              "the page also holds slices in JSON, which are read only from a file of their own");
    printed_events_deliver(&printed);
    kernel_close(kernel);
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++) {
        Str name = map_get(&names, 0, (uint64_t)trace->process.pid[upid]);
        if (trace->process.source_id[upid] == pass->source && name != NONE && *trace_text(trace, name))
            trace->process.name[upid] = name;
    }
    trace->source.os[pass->source] = trace_intern(trace, "Linux");
    return STATUS_OK;
}
