/* What the builders guarantee of the tables, and the analyses rely on. A model that comes from a file must be held
 * against it. Each check is linear. */
#pragma once

#include "model/trace.h"

typedef struct {
    uint32_t string_count, row_counts[TABLE_COUNT];
} Bounds;

/* These two give NULL, or what is wrong. The first looks at one column alone, and is safe on any thread. */
const char *column_fault(const Table *table, uint32_t column, const Bounds *bounds);
/* Once all their columns are valid. */
const char *parts_fault(Arena *scratch, const Trace *trace, Parts parts);

/* Both, for all PARTS_READ. */
const char *trace_fault(Arena *scratch, const Trace *trace);

bool layout_is_valid(Layout layout, const Bounds *bounds);
bool bit_layout_is_valid(BitLayout layout, const Bounds *bounds);
