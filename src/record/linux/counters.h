/* Hardware counters of the whole command, in the log format of `perf stat -I -x,`. */
#pragma once

#include "record/linux/process.h"

typedef struct Counters Counters;

/* NULL if there are none. */
Counters *counters_open(Session *session);

/* The log's times count from here. */
void counters_start(Counters *counters);

/* Logs what has been counted since the last call. */
void counters_read(Counters *counters);
