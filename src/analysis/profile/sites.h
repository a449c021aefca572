/* Which frame of a stack to name when there is room for only one. */
#pragma once

#include "analysis/context.h"
#include "model/stacks.h"

/* Whether it is more than an address or `module+offset`. */
bool site_is_named(const Trace *trace, uint32_t stack);

/* Its function, or its module where it has no name: there, each offset would be a function of its own. */
Str frame_label(const Trace *trace, const StackTable *stacks, uint32_t stack);

static inline Str site_label(const Trace *trace, uint32_t stack) { return frame_label(trace, &trace->stack, stack); }

/* The innermost frame that is not the runtime's machinery for throwing, locking or allocating. NONE for NONE. */
uint32_t site_of_call(const Trace *trace, uint32_t stack);

/* See model/own_code.h. */
static inline bool site_is_own(const Trace *trace, uint32_t stack) { return trace->stack.own[stack] == true; }

/* The innermost own frame, or else the innermost. NONE for NONE. */
uint32_t site_in_own_code(const Trace *trace, uint32_t stack);

static inline Str site_function(const Trace *trace, uint32_t stack) {
    return stack == NONE ? STR_NULL : trace->stack.function[stack];
}

/* Whether a frame is of this function, or was inlined into it, so that the samples of one may be in the other. */
bool site_runs_as(const Trace *trace, uint32_t site, Str function);
