/* A trace that stays loaded for many reports, which may each have other options. Narrowing takes a view of it. An
 * option that changes what is found takes a second load of the same bytes, of which the latest is kept too. */
#pragma once

#include "load/load.h"

typedef struct {
    Arena *arena;
    const LoadRequest *request;
    FoundInputs found;
    Loader *loader;       /* as it was opened */
    Arena *variant_arena; /* NULL if there is no second load */
    const char *variant_key;
    Loader *variant;
} KeptTrace;

/* It lives as long as the arena, and the request must too. */
Status kept_trace_open(Arena *arena, const LoadRequest *request, Parts parts, KeptTrace **kept, Error *error);

/* Loads the same bytes again into `kept->loader`, which stays where it is. The trace that that had is freed, unless the
 * caller `keeps_old`. */
Status kept_trace_renew(KeptTrace *kept, bool keeps_old, Error *error);

/* Gives the trace that loader_open() would for a request with the same inputs. It holds until the arena is freed or
 * this is called again. `*loader` is NULL for a view, to which no part can be added. */
Status kept_trace_take(KeptTrace *kept, Arena *arena, const LoadRequest *request, Parts parts, const Trace **trace,
                       Loader **loader, Error *error);
