/* Names for code addresses, from the ranges that a trace announces. An address can hold different code at different
 * times, so a lookup takes a time. Collect first, then symbols_finish(), then look up. */
#pragma once

#include "model/stacks.h"

typedef struct Symbol Symbol;

/* Lets a name wait until its range is hit: a trace can announce a hundred times more methods than its stacks hold. */
typedef struct SymbolNamer {
    StackFrame (*name)(const struct SymbolNamer *self, const Symbol *symbol);
} SymbolNamer;

struct Symbol {
    uint64_t start, end; /* end is not included */
    int64_t ts;
    uint32_t upid;
    bool until; /* known to hold up to `ts` (an unload, a final rundown), not from it */
    StackFrame frame;
    const SymbolNamer *namer; /* fills in `frame` on first use; may be NULL */
    Bytes payload;            /* for the namer */
    uint32_t tag;             /* for whoever added it */
};

typedef struct {
    VEC(Symbol) items;
    uint32_t *order; /* by process and start */
    uint64_t *reach; /* for each place in that order, the greatest end so far in its process */
} SymbolRanges;

typedef struct {
    Arena *arena;
    Trace *trace;
    SymbolRanges functions, images;
    uint32_t kernel_upid; /* whose images every process shares, or NONE */
    Map settled;          /* addresses whose name holds at all times, as indexes into `frames` */
    VEC(StackFrame) frames;
    int64_t unnamed; /* distinct addresses that lie in no range */
} Symbols;

void symbols_init(Symbols *symbols, Arena *arena, Trace *trace);

/* A function with no module takes that of the image around it. */
void symbols_add_function(Symbols *symbols, Symbol symbol);
/* An address that only an image holds is `module+offset`. */
void symbols_add_image(Symbols *symbols, Symbol symbol);

void symbols_finish(Symbols *symbols);

/* The best of `functions` or `images` for an address, or NULL. Sets `*varies` as a FrameNamer does. */
Symbol *symbols_find(const SymbolRanges *ranges, uint32_t upid, int64_t ts, uint64_t address, bool *varies);

/* A FrameNamer over Symbols. */
StackFrame symbols_name(void *symbols, uint32_t upid, int64_t ts, uint64_t address, bool *varies);
