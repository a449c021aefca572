/* How long work tells its caller that it is still going, and hears whether to go on. */
#pragma once

#include "base/bytes.h"
#include "base/status.h"

typedef struct {
    /* May be NULL. Called often, from any thread, but from one at a time. `total` is 0 when it is not known. False
     * cancels the work. */
    bool (*report)(void *context, const char *doing, uint64_t done, uint64_t total);
    void *context;
} Progress;

static inline void progress_report(const Progress *progress, const char *doing, uint64_t done, uint64_t total) {
    if (progress->report && !progress->report(progress->context, doing, done, total))
        guard_raise(STATUS_CANCELLED, "cancelled");
}
