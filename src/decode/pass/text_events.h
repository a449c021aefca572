/* Rows of `event` for the lines of a text, which may be out of order and name their threads before those are known. */
#pragma once

#include "decode/linux/kernel.h"

/* Ready for use once `kernel` and the arena of `types` are set. */
typedef struct {
    Kernel *kernel;
    Map types;
    VEC(Event) events; /* with a tid in place of `utid` */
} TextEvents;

/* `in` has its time, core and thread, and `stack` is a row of `stack` or NONE. The text lies in the source. */
void text_events_add(TextEvents *printed, KernelEvent in, Bytes provider, Bytes name, Bytes text, uint32_t stack);

/* Before kernel_finish(). */
void text_events_deliver(TextEvents *printed);
