/* Whether a heap grows steadily to the end of a run, by the sizes that its collections leave. docs/heap.md has the
 * conditions in words. */
#pragma once

#include "analysis/context.h"

typedef struct {
    uint32_t upid;
    Span span; /* from the first collection that shows the growth to the last */
    int64_t from_bytes, to_bytes;
    int64_t collection_count;
    int64_t pause_dur; /* of those; NULL_INT if it is not known */
    bool is_confirmed; /* a full collection has left it there */
    bool is_brief;     /* it rests on two collections, and so says little unless allocation bears it out */
} HeapGrowth;

typedef VEC(HeapGrowth) HeapGrowthVec;

/* One for each process in scope whose heap grows so. Needs PART(GC). */
HeapGrowthVec heap_growths(const AnalysisContext *context);
