#include "import/ftrace/ftrace.h"

#include <strings.h>

#include "base/number.h"
#include "decode/ftrace_text.h"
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

bool ftrace_probe(Bytes bytes) {
    enum { PROBE_BYTES = 64 << 10 };
    Lines lines = lines_of(is_page(bytes) ? text_of(bytes) : (Bytes){bytes.at, MIN(bytes.size, PROBE_BYTES)});
    FtraceLine line;
    for (Bytes text; lines_next(&lines, &text) && !memchr(text.at, 0, text.size);)
        if (bytes_start_with(text, bytes_of("# tracer: ")) || ftrace_line_parse(text, &line)) return true;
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
    for (Bytes text; !any && lines_next(&lines, &text);) any = ftrace_line_parse(text, &(FtraceLine){0});
    if (!any)
        return error_set(
            error, STATUS_INPUT,
            "%s: has no line of the form `task-tid [cpu] seconds: event: ...`; enable some events, and leave out the latency and graph formats",
            pass->blob->name);
    Kernel *kernel = kernel_new(pass);
    Map names = process_dump_read(kernel, is_page(bytes) ? text_of(bytes) : (Bytes){0});
    PrintedEvents printed = {kernel, {pass->arena}};
    FtraceCounts counts =
        ftrace_text_read(kernel, &printed, text_of(bytes), clock_start_unbounded(trace, pass->source, "kernel"));
    pass_note(pass, HEALTH_SKIPPED_LINE, is_page(bytes) ? 0 : counts.skipped, NULL);
    pass_note(pass, HEALTH_TRUNCATED, counts.is_cut && !is_page(bytes), "its last line is not whole");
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
