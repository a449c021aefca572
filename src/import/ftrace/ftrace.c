#include "import/ftrace/ftrace.h"

#include "base/number.h"
#include "decode/linux/ftrace_text.h"
#include "decode/linux/function_graph.h"
#include "import/ftrace/page.h"
#include "model/clock.h"
#include "model/threads.h"

/* `perf script` can print a line of the same shape, if a task's name ends in a number. There, a period or an event such
 * as `sched:sched_switch` follows the time. */
static bool line_is_typical(Bytes text) {
    FtraceLine line;
    if (ftrace_latency_line_parse(text, &line)) return true;
    if (!ftrace_line_parse(text, &line)) return graph_line_parse(text, &line) && bytes_find(text, " us ");
    return !bytes_find(line.name, ":") && !bytes_find(line.name, "-") && !bytes_find(line.name, "PERF_RECORD") &&
           (!is_digit(line.name.at[0]) || bytes_are(line.name, "0"));
}

bool ftrace_probe(Bytes bytes) {
    enum { PROBE_BYTES = 64 << 10 };
    if (ftrace_is_compressed(bytes)) return true;
    Lines lines = lines_of(page_probe(bytes) ? page_data(bytes) : (Bytes){bytes.at, MIN(bytes.size, PROBE_BYTES)});
    for (Bytes text; lines_next(&lines, &text) && !memchr(text.at, 0, text.size);)
        if (bytes_start_with(text, bytes_of("# tracer: ")) || line_is_typical(text)) return true;
    return false;
}

Status ftrace_read(Pass *pass, Error *error) {
    Trace *trace = pass->trace;
    Bytes bytes = pass->blob->bytes;
    const char *clock = ftrace_text_clock(page_data(bytes));
    if (!clock)
        return error_set(error, STATUS_INPUT,
                         "%s: has no line of the form `task-tid [cpu] seconds: event: ...`; enable some events",
                         pass->blob->name);
    Kernel *kernel = kernel_new(pass);
    Map names = page_read_processes(kernel, page_probe(bytes) ? page_data(bytes) : (Bytes){0});
    TextEvents printed = {kernel, {pass->arena}};
    int64_t offset_ns = clock_start_unbounded(trace, pass->source, clock);
    if (!page_probe(bytes)) ftrace_text_read(kernel, &printed, bytes, offset_ns);
    for (Bytes page = page_probe(bytes) ? page_data(bytes) : (Bytes){0}; page.size > 0;)
        ftrace_text_read(kernel, &printed, page_take_stretch(&page), offset_ns);
    const uint8_t *json = page_probe(bytes) ? bytes_find(page_data(bytes), "\"traceEvents\"") : NULL;
    Bytes rest = json ? bytes_between(json, bytes.at + bytes.size) : (Bytes){0};
    pass_note(pass, HEALTH_UNREADABLE_FILE, bytes_find(rest, "\"X\"") || bytes_find(rest, "\"B\""),
              "the page also holds slices in JSON, which are read only from a file of their own");
    text_events_deliver(&printed);
    kernel_close(kernel);
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++) {
        Str name = map_get(&names, 0, (uint64_t)trace->process.pid[upid]);
        if (trace->process.source_id[upid] == pass->source && name != NONE && *trace_text(trace, name))
            trace->process.name[upid] = name;
    }
    trace->source.os[pass->source] = trace_intern(trace, "Linux");
    return STATUS_OK;
}
