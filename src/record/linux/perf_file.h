/* Writes perf.data as perf itself does. Until it is closed, it reads as a file that was cut short. */
#pragma once

#include <stdio.h>

#include "record/linux/perf_events.h"

typedef struct {
    const Session *session;
    const PerfEvents *events;
    void **file;
    uint64_t attributes_at, data_at, data_bytes;
    int failure; /* the errno that ended the writing, or 0 */
} PerfFile;

PerfFile perf_file_open(const Session *session, const PerfEvents *events);

void perf_file_add(PerfFile *file, const void *record);

/* Says that no later record is earlier than those so far. */
void perf_file_end_round(PerfFile *file);

void perf_file_close(PerfFile *file);
