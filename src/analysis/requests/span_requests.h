/* Makes requests and operations of spans, and fills `span_node`. */
#pragma once

#include "model/trace.h"

void span_requests_add(Trace *trace, Arena *scratch);
