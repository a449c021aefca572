/* Names for code addresses, from the ranges that a trace announces. Collect first, then code_ranges_finish(), then look
 * up. */
#pragma once

#include "symbols/symbolizer.h"

typedef struct {
    StackFrame frame;
    bool goes_by_callee; /* its line may differ with what it calls */
} SettledFrame;

typedef struct CodeRanges {
    Arena *arena;
    Trace *trace;
    Symbolizer *symbolizer;
    CodeRangeList functions, images;
    VEC(SymbolFile) symbol_files; /* by the `tag` of an image */
    uint32_t kernel_upid;         /* whose images every process shares, or NONE */
    Map settled[2];    /* by `is_return`: addresses whose name holds at all times, as indexes into `frames` */
    Map settled_calls; /* for those that go by their callee: by that index and the callee's address */
    VEC(SettledFrame) frames;
    int64_t unnamed;            /* distinct addresses that lie in no range */
    struct CodeRanges *earlier; /* of a file of the same recording, whose functions serve here too; or NULL */
} CodeRanges;

void code_ranges_init(CodeRanges *code, Symbolizer *symbolizer);

/* A function with no module takes that of the image around it. */
void code_ranges_add_function(CodeRanges *code, CodeRange range);

/* An address that only an image holds is named from `symbols`, which may be zeroed, or else is `module+offset`. */
void code_ranges_add_image(CodeRanges *code, CodeRange range, SymbolFile symbols);

void code_ranges_finish(CodeRanges *code);

/* A FrameNamer over CodeRanges. */
StackFrame code_ranges_name(void *code, CodeAddress at, bool *varies);
