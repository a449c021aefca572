/* The lines of ftrace, as the kernel, trace-cmd and atrace print them. They make a file of their own, or lie inside
 * another. */
#pragma once

#include "decode/linux/ftrace_line.h"
#include "decode/pass/text_events.h"

/* Returns the kind of clock that stamped its first event, or NULL if it has no event. */
const char *ftrace_text_clock(Bytes text);

/* Returns the count of events, and notes in `health` what it skips. `printed` is NULL for text that does not lie in the
 * source as it is. */
int64_t ftrace_text_read(Kernel *kernel, TextEvents *printed, Bytes text, int64_t offset_ns);

/* What takes its times to the clock of the program that wrote a `trace_event_clock_sync` marker; 0 with none. */
int64_t ftrace_text_parent_offset(Bytes text);
