#include "cli/meter.h"

#include "base/system.h"
#include "base/units.h"

enum { REDRAW_NS = 100 * NS_PER_MS };

bool meter_report(void *context, const char *doing, uint64_t done, uint64_t total) {
    Meter *meter = context;
    int64_t now_ns = system_now_ns();
    if (!meter->terminal || now_ns < meter->due_ns) return true;
    meter->due_ns = now_ns + REDRAW_NS;
    meter->shown = true;
    Label amount = total ? label_share((double)done / (double)total) : label_bytes((int64_t)done);
    fprintf(stderr, "\r%c %s %s\033[K", "|/-\\"[meter->turns++ % 4], doing, done ? amount.text : "");
    return true;
}

Progress meter_start(Meter *meter) {
    *meter = (Meter){system_is_terminal(stderr), .due_ns = system_now_ns() + NS_PER_SECOND};
    return (Progress){meter->terminal ? meter_report : NULL, meter};
}

void meter_clear(Meter *meter) {
    if (meter->shown) fputs("\r\033[K", stderr);
    meter->shown = false;
    if (meter->terminal) meter->due_ns = system_now_ns() + NS_PER_SECOND;
}

void meter_say(Meter *meter, Arena *scratch, const char *kind, const char *message) {
    Text own = {.arena = scratch}, *line = meter->held ? meter->held : &own;
    text_add(line, "weft: ");
    if (kind) text_add_printable(line, bytes_of(kind)), text_add(line, ": ");
    text_add_printable(line, bytes_of(message));
    text_add_char(line, '\n');
    meter_pass_on(meter, &own);
}

void meter_pass_on(Meter *meter, Text *held) {
    if (meter->quiet || held->size == 0) return;
    meter_clear(meter);
    fputs(text_string(held), stderr);
}
