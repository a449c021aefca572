/* perf_event_open() for the threads of a session, and all that they start. */
#pragma once

#include <linux/perf_event.h>

#include "record/linux/process.h"

typedef struct perf_event_attr PerfAttributes;

/* An event that waits for the command to start, or else for PERF_EVENT_IOC_ENABLE. */
PerfAttributes perf_attributes(const Session *session, uint32_t type, uint64_t config);

/* A descriptor that is closed with the arena; -1, with errno set, on failure. `cpu` may be -1 for any. */
int perf_open(Arena *arena, const PerfAttributes *attributes, int64_t tid, int cpu);

/* Leaves the kernel out of the event if that is the only way to have it. Returns 0 or an errno. */
int perf_try(const Session *session, PerfAttributes *attributes);

/* Why perf_event_open() gave this errno, and what to do about it. */
const char *perf_remedy(Arena *arena, int failure);
