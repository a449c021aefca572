/* What a heap grows by, and where that is allocated. An allocation tick does not say whether its object survives, so
 * this is the function whose allocation comes nearest to the growth, in types of which a snapshot holds enough. */
#pragma once

#include "analysis/heap/growth.h"

typedef struct {
    Str type;        /* STR_NULL if the trace does not tell */
    uint32_t stack;  /* that allocates most of it; or NONE */
    uint32_t root;   /* the row of `heap_root` that holds it; or NONE */
    bool is_certain; /* all else that is allocated could not make half of the growth */
    int64_t last_ts; /* when the function last allocated; NULL_INT if there are no ticks */
} Survivors;

/* Needs PART(ALLOCATIONS) and PART(HEAP). */
Survivors survivors_find(const AnalysisContext *context, const HeapGrowth *growth);
