/* The modules of a profile, and where the names of each came from. */
#pragma once

#include "analysis/profile/profile.h"

typedef struct {
    Str module;
    SymbolFile symbols; /* zeroed where the trace gives only names */
    int64_t self, total;
    /* The weight of the stacks that it hides: those whose innermost frame with no name is in it, and comes before any
     * named frame of the user's own. */
    int64_t unnamed;
    int64_t whole;                    /* of the profile */
    const char *names_from, *problem; /* each may be NULL */
    bool has_lines;
    bool has_pdb; /* so that no server has a better one, even if this has no lines */
} ModuleNames;

typedef VEC(ModuleNames) ModuleNamesVec;

/* Returns those with any weight, by their own. */
ModuleNamesVec module_names_find(const AnalysisContext *context, ProfileParams params);

/* Whether its symbols are worth fetching. */
static inline bool module_has_real_share(const ModuleNames *module) {
    return ratio_of(module->self, module->whole) >= 0.005 || ratio_of(module->unnamed, module->whole) >= 0.005 ||
           ratio_of(module->total, module->whole) >= 0.02;
}

/* Returns those whose missing names hide at least a hundredth of the samples, the worst first. */
ModuleNamesVec module_names_missing(const AnalysisContext *context, ProfileParams params);

ResultTable *module_names_result(const AnalysisContext *context, ProfileParams params);
