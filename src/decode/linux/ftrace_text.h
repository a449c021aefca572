/* The lines of ftrace, as the kernel, trace-cmd and atrace print them. They make a file of their own, or lie inside
 * another. */
#pragma once

#include "decode/pass/text_events.h"

typedef struct {
    Bytes task, name, text;
    int64_t ts, pid; /* the latter may be NULL_INT */
    int32_t tid;
    uint16_t cpu;
    bool in_interrupt;
} FtraceLine;

/* `task-tid (pid) [cpu] flags seconds: name: text`, where the pid and the flags may be left out. */
bool ftrace_line_parse(Bytes text, FtraceLine *line);

/* `task-tid`, with or without ` (pid)`. */
bool ftrace_task_parse(Bytes text, FtraceLine *line);

/* Tells the kernel what ftrace_task_parse() found. */
void ftrace_task_see(Kernel *kernel, int64_t ts, const FtraceLine *line);

/* Returns the count of events, and notes in `health` what it skips. `printed` is NULL for text that does not lie in the
 * source as it is. */
int64_t ftrace_text_read(Kernel *kernel, TextEvents *printed, Bytes text, int64_t offset_ns);

/* What takes its times to the clock of the program that wrote a `trace_event_clock_sync` marker; 0 with none. */
int64_t ftrace_text_parent_offset(Bytes text);
