#include "import/ftrace/page.h"

#include <strings.h>

#include "base/number.h"
#include "decode/linux/ftrace_text.h"

bool page_probe(Bytes bytes) {
    bytes = bytes_trim(bytes_without_bom((Bytes){bytes.at, MIN(bytes.size, 256)}));
    return bytes.size > 9 && (strncasecmp((const char *)bytes.at, "<!doctype", 9) == 0 ||
                              strncasecmp((const char *)bytes.at, "<html", 5) == 0);
}

Bytes page_data(Bytes bytes) {
    static const char *const marks[] = {"class=\"trace-data\"", "linuxPerfData", "# tracer: "};
    if (!page_probe(bytes)) return bytes;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const uint8_t *mark = bytes_find(bytes, marks[i]);
        if (mark) return bytes_between(mark, bytes.at + bytes.size);
    }
    return (Bytes){0};
}

Bytes page_take_stretch(Bytes *rest) {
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

Map page_read_processes(Kernel *kernel, Bytes page) {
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
