/* All that goes to standard error: a line of progress for work that takes over a second, warnings and errors. */
#pragma once

#include "base/progress.h"
#include "base/text.h"

typedef struct {
    bool terminal, shown;
    bool quiet;     /* says nothing at all */
    int64_t due_ns; /* when to draw next */
    unsigned turns;
    Text *held; /* takes what it would say, for meter_pass_on(); may be NULL */
} Meter;

/* Reports nothing unless standard error is a terminal. */
Progress meter_start(Meter *meter);

bool meter_report(void *meter, const char *doing, uint64_t done, uint64_t total);

/* Takes the line away, before anything else is printed, and waits a second before it comes back. */
void meter_clear(Meter *meter);

/* "weft: KIND: MESSAGE" on one line, whatever the message holds. `kind` may be NULL. */
void meter_say(Meter *meter, Arena *scratch, const char *kind, const char *message);

void meter_pass_on(Meter *meter, Text *held);
