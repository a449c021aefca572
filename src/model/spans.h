/* The slices of spans, whose children may lie on other tracks and in other processes. */
#pragma once

#include "model/scope.h"

static inline bool trace_has_only_spans(const Trace *trace) {
    return trace->span.table.count > 0 && trace->span.table.count == trace->slice.table.count;
}

/* Sets the self time of each, by slice: the part of the window in which it is under way, and no span that it waits for
 * is. Slices must be in time order. */
void spans_set_self_durs(Arena *scratch, const Trace *trace, Span window, int64_t *self_durs);
