/* The shares of an operation's time in which no thread works on it. */
#pragma once

#include "analysis/why/explain.h"

/* `wait` is a row of `task_wait`, or NONE if nothing is known of the time. */
void await_shares_add(History *history, Arena *arena, uint32_t upid, uint32_t wait, Span span, ShareVec *shares);

/* `call` is a row of `request`, and `site` the frame that awaits it, or NONE. */
Share call_share(const Trace *trace, Arena *arena, uint32_t call, uint32_t site, int64_t dur);
