/* Splits the time of a span along its critical path, across services. */
#pragma once

#include "analysis/why/explain.h"

ShareVec explain_span(const Trace *trace, Arena *arena, uint32_t span);
