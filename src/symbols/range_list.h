/* Ranges of code in processes. An address can hold different code at different times, so a lookup takes a time. Add
 * them all, finish the list, and then look up. */
#pragma once

#include "model/stacks.h"

typedef struct CodeRange CodeRange;

/* Lets a name wait until its range is hit: a trace can announce a hundred times more methods than its stacks hold. */
typedef struct CodeRangeNamer {
    StackFrame (*name)(const struct CodeRangeNamer *self, const CodeRange *range);
    /* Gives a location in the range the symbol file that has its line. May be NULL. */
    void (*locate)(const struct CodeRangeNamer *self, const CodeRange *range, uint64_t offset, Location *location);
} CodeRangeNamer;

struct CodeRange {
    uint64_t start, end; /* end is not included */
    int64_t ts;
    uint32_t upid;
    bool until; /* known to hold up to `ts` (an unload, a final rundown), not from it */
    StackFrame frame;
    const CodeRangeNamer *namer; /* fills in a `frame` that has no function; may be NULL */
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
