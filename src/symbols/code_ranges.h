/* Names for code addresses, from the ranges that a trace announces. An address can hold different code at different
 * times, so a lookup takes a time. Collect first, then code_ranges_finish(), then look up. */
#pragma once

#include "model/stacks.h"

typedef struct CodeRange CodeRange;

/* Lets a name wait until its range is hit: a trace can announce a hundred times more methods than its stacks hold. */
typedef struct CodeRangeNamer {
    StackFrame (*name)(const struct CodeRangeNamer *self, const CodeRange *range);
} CodeRangeNamer;

struct CodeRange {
    uint64_t start, end; /* end is not included */
    int64_t ts;
    uint32_t upid;
    bool until; /* known to hold up to `ts` (an unload, a final rundown), not from it */
    StackFrame frame;
    const CodeRangeNamer *namer; /* fills in `frame` on first use; may be NULL */
    Bytes payload;               /* for the namer */
    uint32_t tag;                /* for whoever added it */
};

typedef struct {
    VEC(CodeRange) items;
    uint32_t *order; /* by process and start */
    uint64_t *reach; /* for each place in that order, the greatest end so far in its process */
} CodeRangeList;

void range_list_add(Arena *arena, CodeRangeList *ranges, CodeRange range);
void range_list_finish(Arena *arena, CodeRangeList *ranges);

/* Returns the best range for an address, or NULL. Sets `*varies` as a FrameNamer does. */
CodeRange *range_list_find(const CodeRangeList *ranges, uint32_t upid, int64_t ts, uint64_t address, bool *varies);

typedef struct {
    Arena *arena;
    Trace *trace;
    CodeRangeList functions, images;
    uint32_t kernel_upid; /* whose images every process shares, or NONE */
    Map settled;          /* addresses whose name holds at all times, as indexes into `frames` */
    VEC(StackFrame) frames;
    int64_t unnamed; /* distinct addresses that lie in no range */
} CodeRanges;

void code_ranges_init(CodeRanges *code, Arena *arena, Trace *trace);

/* A function with no module takes that of the image around it. */
void code_ranges_add_function(CodeRanges *code, CodeRange range);
/* An address that only an image holds is `module+offset`. */
void code_ranges_add_image(CodeRanges *code, CodeRange range);

void code_ranges_finish(CodeRanges *code);

/* A FrameNamer over CodeRanges. */
StackFrame code_ranges_name(void *code, uint32_t upid, int64_t ts, uint64_t address, bool *varies);
