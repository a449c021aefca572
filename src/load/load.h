/* From paths to a trace. Tables are built when they are first asked for, by another pass over the input if need be. */
#pragma once

#include "import/saved/saved.h"
#include "load/request.h"

typedef VEC(struct Input) InputVec; /* see inputs.h */

typedef struct {
    Trace *trace;
    LoadRequest request;
    VEC(const Format *) formats; /* by source */
    Saved *saved;                /* if the tables lie in the one input; else NULL */
    IndexVec pass_sizes;         /* by source: how many are read together from it on; 0 for the later of those */
    Error failure;               /* that left some tables half built */
    InputVec inputs;             /* every file that the paths lead to */
} Loader;

/* Reads the inputs once, building `parts` on the way. All of it lives as long as the arena. May raise. */
Status loader_open(Arena *arena, const LoadRequest *request, Parts parts, Loader **loader, Error *error);

/* The files that a request's paths lead to, which can be loaded any number of times. */
typedef struct {
    InputVec inputs;
    const size_t *ends; /* how many of them come before each path, and then their total */
} FoundInputs;

/* loader_open() is these two in turn. The arena of the first must outlive that of the second. */
Status inputs_find_all(Arena *arena, const LoadRequest *request, FoundInputs *found, Error *error);
Status loader_open_found(Arena *arena, const LoadRequest *request, FoundInputs found, Parts parts, Loader **loader,
                         Error *error);

/* The two halves of loader_open_found(), between which it fills `inputs`. */
Loader *loader_new(Arena *arena, const LoadRequest *request);
Status loader_load(Loader *loader, const size_t *ends, Parts parts, Error *error);

/* As loader_open(), for inputs that have been found already, which stand for one path. */
Status loader_open_inputs(Arena *arena, const LoadRequest *request, InputVec inputs, Parts parts, Loader **loader,
                          Error *error);

/* Builds whichever of the parts are missing. Rows that exist keep their ids, but columns may move. After a
 * failure the trace is of no further use, and every call fails alike. */
Status loader_require(Loader *loader, Parts parts, Error *error);

/* Whether the path leads to a file that was read or is a duplicate of one, or to the archive that one was in. */
bool loader_has_input(Arena *scratch, const Loader *loader, const char *path);
