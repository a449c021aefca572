/* From paths to a trace. Tables are built when they are first asked for, by another pass over the input if need be. */
#pragma once

#include "import/formats.h"
#include "import/saved/saved.h"
#include "model/scope.h"

typedef struct {
    const char *const *paths; /* files, folders or "-" */
    size_t path_count;
    const Format *format; /* NULL to find it from content */
    ReadOptions read;
    ScopeRequest scope;
    int64_t clock_offset_ns; /* added to every recording but the first */
} LoadRequest;

typedef struct {
    Trace *trace;
    LoadRequest request;
    VEC(const Format *) formats; /* by source */
    Saved *saved;                /* if the tables lie in the one input; else NULL */
    IndexVec pass_sizes;         /* by source: how many are read together from it on; 0 for the later of those */
} Loader;

/* Reads the inputs once, building `parts` on the way. All of it lives as long as the arena. These two raise when memory
 * runs out, and the trace is then of no further use. */
Status loader_open(Arena *arena, const LoadRequest *request, Parts parts, Loader **loader, Error *error);

/* Builds whichever of the parts are missing. Rows that exist keep their ids, but columns may move. */
Status loader_require(Loader *loader, Parts parts, Error *error);
