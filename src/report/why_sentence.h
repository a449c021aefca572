/* The answer of `weft why`, which `weft report` also gives. */
#pragma once

#include "analysis/why/why.h"

const char *why_sentence(const AnalysisContext *context, const Why *why);
