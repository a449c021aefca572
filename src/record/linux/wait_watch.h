/* Samples of where threads wait, which any user may take of their own processes.
 *
 * The records of switches say which threads have gone to sleep. Every few milliseconds each of those is read from
 * /proc, once for each sleep, without being stopped. So a long wait is always seen, and a short one by chance. The work
 * keeps to a small share of one core. The command lines of new programs are read on the way. */
#pragma once

#include "record/linux/perf_events.h"

typedef struct WaitWatch WaitWatch;

/* As it goes to the rewriter. The raw data follows, and then the top of the stack. */
typedef struct {
    SampleHead head;
    uint64_t cpu, stack_pointer, first_argument;
    uint32_t raw_bytes, stack_bytes;
} WaitSample;

WaitWatch *wait_watch_new(Session *session);

/* Takes the kernel's records from `first` on, which with the earlier ones are all there are so far. Adds to them the
 * samples of the last look, but for those of threads that woke while they were being read. */
void wait_watch_take(WaitWatch *watch, Text *records, size_t first);

/* Reads the threads that have gone to sleep. Returns how long to wait until the next look. */
int64_t wait_watch_look(WaitWatch *watch);

/* How many threads have been seen so far. */
size_t wait_watch_thread_count(const WaitWatch *watch);

/* Whether threads have been going to sleep over a thousand times a second, for a tenth of a second in all. */
bool wait_watch_is_busy(const WaitWatch *watch);
