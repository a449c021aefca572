/* From the objects of a heap dump to the rows that sum them up. */
#pragma once

#include "analysis/heap/dump.h"

/* Returns a new row of `heap_snapshot`, with its types, roots and paths. It uses the dump up, which has at least one
 * object.
 */
uint32_t heap_snapshot_store(Trace *trace, HeapDump *dump, uint32_t upid, int64_t ts, bool is_complete);
