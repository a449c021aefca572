/* Splits an operation's time along its critical path, into rows of `operation_part`. */
#pragma once

#include "model/trace.h"

/* For the first operations, each with the wait whose continuation ended it, or NONE. */
void operation_parts_make(Trace *trace, Arena *scratch, IndexVec enders);

/* The own frame that a wait is blamed on: the method that it awaits, or that of the innermost wait around it that has
 * one. Either may be NONE. */
uint32_t task_wait_site(const Trace *trace, uint32_t wait);

/* The call that a wait is part of, or NONE. */
uint32_t task_wait_call(const Trace *trace, uint32_t wait);
