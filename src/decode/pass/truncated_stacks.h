/* Stacks whose outer frames the recorder left out. Each gets the root frame `[truncated]`, so that what is left of it
 * is not taken for a whole one, and the samples that have such a stack are counted in `health`. */
#pragma once

#include "decode/pass/pass.h"

/* What kernel.perf_event_max_stack is unless it has been changed. */
enum { USUAL_MAX_STACK = 127 };

#define CUT_BY_KERNEL "they have as many frames as the kernel lists"
#define CUT_BY_PERF "they are deeper than the copy that perf took"
#define CUT_BY_WEFT "they are deeper than the copy that weft record took"

/* The root frame. `cause` is for `health`, which keeps the first. */
StackFrame cut_stack_frame(Pass *pass, const char *cause);

/* Returns what stands for the root frame at the outer end of a list of addresses. */
static inline uint64_t cut_stack_address(Pass *pass, const char *cause) {
    cut_stack_frame(pass, cause);
    return CUT_STACK_ADDRESS;
}

/* Call it once the pass's stacks are named. */
void cut_stacks_count(const Pass *pass);
