/* The functions of a Linux kernel, from a copy of /proc/kallsyms under a folder of --symbols, in the recording or in
 * perf's cache, or from the running kernel if it is the one that was traced. */
#pragma once

#include "symbols/function_list.h"
#include "symbols/search.h"

/* Ready for use once all before `functions` is set. It touches nothing but its own arena. */
typedef struct {
    Arena *arena;
    const SymbolPlaces *places; /* may be NULL */
    const char *build_id;       /* in hexadecimal; "" if not known */
    bool is_local;              /* the trace is of this machine and release, which must do if there is no id */
    const Bytes *stored;        /* the list that came with the recording, or NULL */
    FunctionList functions;
    uint64_t text, stext; /* the addresses of `_text` and `_stext`, or 0 */
    bool is_loaded;
    const char *names_from; /* NULL if there are no functions */
    const char *problem;    /* why there are no functions */
} KernelSymbols;

/* Does nothing the second time. */
void kernel_symbols_load(KernelSymbols *self);
