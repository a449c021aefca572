/* The weights of a profile by line of source. */
#pragma once

#include "analysis/profile/profile.h"

typedef struct {
    Str function, module;
    Str file, checksum; /* STR_NULL for code that has no lines */
    uint32_t line;      /* 0 if it is not known */
    int64_t self, total;
} LineCost;

typedef struct {
    Profile profile;
    VEC(LineCost) lines; /* those with any weight, the heaviest first */
} LineCosts;

LineCosts line_costs_find(const AnalysisContext *context, ProfileParams params, bool by_total);

ResultTable *line_costs_result(const AnalysisContext *context, ProfileParams params, bool by_total);

static inline Value line_value(uint32_t line) { return value_int(line ? (int64_t)line : NULL_INT); }
