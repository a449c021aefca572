/* The functions of a Linux kernel, from a copy of /proc/kallsyms under the symbol folder or in perf's cache, or from
 * the running kernel if it is the one that was traced. */
#pragma once

#include "decode/function_list.h"

/* Ready for use once all before `functions` is set. It touches nothing but its own arena. */
typedef struct {
    Arena *arena;
    const char *folder;   /* may be NULL */
    const char *build_id; /* in hexadecimal; "" if not known */
    bool is_local;        /* the trace is of this machine and release, which must do if there is no id */
    const char *anchor;   /* a symbol, and where it was in the trace: the kernel moves at each boot */
    uint64_t anchor_address;
    FunctionList functions;
    uint64_t shift; /* from the trace's addresses to the list's */
    bool is_loaded;
    const char *problem; /* why there are no functions */
} KernelSymbols;

/* Does nothing the second time. */
void kernel_symbols_load(KernelSymbols *self);
