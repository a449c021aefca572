/* Finds the servers and the calls that fail inside requests which do not fail with them. It costs two passes over the
 * spans. */
#pragma once

#include "analysis/requests/span_costs.h"

/* The spans of one service and name, of which some fail in that way. */
typedef struct {
    IndexVec failed;
    int64_t count;  /* of all, failed or not */
    uint32_t entry; /* an outermost span that has such a failure below it; NONE if any of those fails too */
} InnerFailures;

typedef VEC(InnerFailures) InnerFailuresVec;

/* Looks below the outermost spans of `costs`. The most failures come first. */
InnerFailuresVec span_inner_failures(const AnalysisContext *context, const SpanCosts *costs);
