/* Kernel events from the bytes of their tracepoints, as perf.data and trace.dat hold them. */
#pragma once

#include "decode/linux/kernel.h"
#include "decode/linux/tracepoint_format.h"

typedef struct {
    TracepointFormat format;
    KernelMeaning meaning;
    TracepointField flags, name, tid; /* the last two are of the thread that arrives, wakes or exits */
    TracepointField from_name, from_tid, from_state;
    char state_letters[32]; /* by bit of `from_state`; 0 for one that the format does not name */
    bool state_is_index;    /* `from_state` is the number of that bit, from 1 */
} Tracepoint;

Tracepoint *tracepoint_new(Arena *arena, Bytes format_text, unsigned long_size);

/* Ready for use once `kernel` and the arena of `printed` are set. */
typedef struct {
    Kernel *kernel;
    bool knows_tasks;       /* other records tell when threads start, end and are renamed */
    KernelSymbols *symbols; /* may be NULL */
    Text printed;
} TracepointReader;

/* `in` has the record's time, core and thread. */
void tracepoint_take(TracepointReader *reader, const Tracepoint *tracepoint, KernelEvent in, Bytes record);
