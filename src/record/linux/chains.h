/* From a sample's registers and its copy of the stack to the call chain that goes into the file. */
#pragma once

#include "base/cursor.h"
#include "record/linux/code_map.h"
#include "record/linux/wait_watch.h"
#include "symbols/unwind.h"

enum { MOST_FRAMES = 1024 };

/* As in a perf sample, of which only `count` addresses are written. */
typedef struct {
    uint64_t count, addresses[MOST_FRAMES];
} Chain;

/* For one sample. */
typedef struct {
    CodeMap *code;
    const UnwindMachine *machine; /* NULL if stacks cannot be unwound */
    CodeProcess *process;
    int64_t ns;
} ChainContext;

/* `in` is the rest of a sample from the kernel's own chain on, which has at most `max_stack` frames. */
void chain_of_sample(ChainContext *context, const PerfAttributes *attributes, size_t max_stack, Cursor in,
                     Chain *chain);

void chain_of_wait(ChainContext *context, const WaitSample *sample, Chain *chain);
