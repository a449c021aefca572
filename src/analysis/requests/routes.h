/* From paths to routes. */
#pragma once

#include "model/trace.h"

/* Fills `route` and `name` of every request, and `method` of calls. */
/* For the requests from `first` on. One that has a route keeps it, and one that has a name takes that as its route. */
void routes_find(Trace *trace, Arena *scratch, uint32_t first);
