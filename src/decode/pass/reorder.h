/* Puts events in time order on their way to a pass, when they come in sorted batches that overlap. A batch that nothing
 * is waiting for goes straight through, so the usual cost is nothing. */
#pragma once

#include "decode/pass/pass.h"

/* Ready for use once `pass` is set. */
typedef struct {
    Pass *pass;
    VEC(Event) waiting, spare;
    IndexVec order;
    size_t kept; /* how many were left waiting by the last merge */
} Reorder;

/* Takes a sorted batch, with the promise that no later one has an event before `settled_ts`. Events with equal times
 * keep the order in which they came. */
void reorder_push(Reorder *reorder, const Event *events, size_t count, int64_t settled_ts);
