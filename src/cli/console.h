/* All that goes to standard error: a line of progress for work that takes over a second, warnings and errors. */
#pragma once

#include "base/progress.h"
#include "base/text.h"

typedef struct {
    bool terminal, shown;
    int64_t due_ns; /* when to draw next */
    unsigned turns;
} Console;

/* Reports nothing unless standard error is a terminal. */
Progress console_start_progress(Console *console);

bool console_show_progress(void *console, const char *doing, uint64_t done, uint64_t total);

/* Takes the line away, before anything else is printed, and waits a second before it comes back. */
void console_clear_progress(Console *console);

/* "weft: KIND: MESSAGE" on one line, whatever the message holds. `kind` may be NULL. */
void console_print(Console *console, Arena *scratch, const char *kind, const char *message);
