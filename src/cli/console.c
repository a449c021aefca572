#include "cli/console.h"

#include "base/units.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/system.h"

enum { REDRAW_NS = 100 * NS_PER_MS };

bool console_show_progress(void *context, const char *doing, uint64_t done, uint64_t total) {
    Console *console = context;
    int64_t now_ns = os_now_ns();
    if (!console->terminal || now_ns < console->due_ns) return true;
    console->due_ns = now_ns + REDRAW_NS;
    console->shown = true;
    Label amount = total ? label_share((double)done / (double)total) : label_bytes((int64_t)done);
    char line[512];
    snprintf(line, sizeof line, "\r%c %.400s %s\033[K", "|/-\\"[console->turns++ % 4], doing, done ? amount.text : "");
    os_stream_write(stderr, line, strlen(line));
    return true;
}

Progress console_start_progress(Console *console) {
    *console = (Console){os_is_terminal(stderr), .due_ns = os_now_ns() + NS_PER_SECOND};
    return (Progress){console->terminal ? console_show_progress : NULL, console};
}

void console_clear_progress(Console *console) {
    if (console->shown) fputs("\r\033[K", stderr);
    console->shown = false;
    if (console->terminal) console->due_ns = os_now_ns() + NS_PER_SECOND;
}

void console_print(Console *console, Arena *scratch, const char *kind, const char *message) {
    Text line = {.arena = scratch};
    text_add(&line, "weft: ");
    if (kind) text_add_printable(&line, bytes_of(kind)), text_add(&line, ": ");
    text_add_printable(&line, bytes_of(message));
    text_add_char(&line, '\n');
    console_clear_progress(console);
    os_stream_write(stderr, line.at, line.size);
}
