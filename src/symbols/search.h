/* Where to look for the symbol files of one source, and whom to tell of those that are missing. */
#pragma once

#include "model/trace.h"

/* Whether a file of this machine that has no build id can be taken for the one that was traced. */
typedef enum { TRACED_HERE, TRACED_ELSEWHERE, TRACED_BEFORE_SAVING } TraceOrigin;

typedef struct {
    Arena *arena; /* holds the files open */
    Trace *trace;
    uint32_t source;
    const char *folder; /* from --symbols; may be NULL */
    TraceOrigin origin;
    bool is_same_host; /* so that the maps in /tmp may be those of its processes */
    bool is_quiet;     /* it notes nothing in `health` */
} SymbolSearch;
