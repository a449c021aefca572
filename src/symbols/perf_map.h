/* The file perf-PID.map, in which a JIT compiler names its code. It is sought under the symbol folder, in the
 * recording, and in /tmp. */
#pragma once

#include "symbols/code_ranges.h"
#include "symbols/search.h"

/* Returns its ranges, whose `payload` is the name. There are none if it is not found. */
CodeRangeList perf_map_read(const SymbolSearch *search, const char *file_name);

/* Returns the name for an address, which is empty if the map has none. */
Bytes perf_map_name(const CodeRangeList *map, uint64_t address);

/* A map names code that was inlined `caller->callee`. Returns the location of the innermost function of such a name,
 * and adds those of the others. */
Location perf_map_split_inlined(Trace *trace, Location location);
