/* Turns the words by which a user names processes, threads and a time into the scope of a trace. */
#pragma once

#include "model/scope.h"

typedef struct {
    const char *process;    /* a pid, or a name in any case, with or without `.exe` or `.dll`; NULL for all */
    const char *thread;     /* a tid, a name or a role; NULL for all */
    int64_t from_ns, to_ns; /* from the trace's start; NULL_INT for an open end */
    const char *within;     /* the name of a slice, of which the first is taken; NULL for all. Needs PART(SLICES). */
    const char *route;      /* for scope_set_route(); NULL for all */
} ScopeRequest;

/* Needs PART(BASE). A request that matches nothing fails, and the message lists what there is. */
Status scope_set(Trace *trace, const ScopeRequest *request, Error *error);

/* Narrows the scope further, to the requests of the routes that match. Needs PART(OPERATION). */
Status scope_set_route(Trace *trace, const char *wanted, Error *error);
