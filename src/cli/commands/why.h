/* What `weft report` takes from `weft why`. */
#pragma once

#include "analysis/why/why.h"

/* The answer, in a sentence or two. */
const char *why_sentence(const AnalysisContext *context, const Why *why);
