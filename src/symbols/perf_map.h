/* The file perf-PID.map, in which a JIT compiler names its code. It is sought under the folders of --symbols, in the
 * recording, and in /tmp. */
#pragma once

#include "symbols/range_list.h"
#include "symbols/search.h"
#include "symbols/stored_lines.h"

typedef struct {
    const char *path;     /* NULL if it was not found */
    CodeRangeList ranges; /* whose `payload` is the name */
    StoredLines lines;
} PerfMap;

PerfMap perf_map_read(const SymbolSearch *search, const char *file_name);

/* Returns the name for an address, which is empty if the map has none. */
Bytes perf_map_name(const PerfMap *map, uint64_t address);

/* A map names code that was inlined `caller->callee`. Returns the location of the innermost function of such a name,
 * and adds those of the others. */
Location perf_map_split_inlined(Trace *trace, Location location);
