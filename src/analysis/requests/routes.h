/* From paths to routes. */
#pragma once

#include "model/trace.h"

/* Fills `route` and `name` of every request, and `method` of calls. */
void routes_find(Trace *trace, Arena *scratch);
