/* Finds the function of a profile that a user means by a part of its name. */
#pragma once

#include "analysis/profile/profile.h"

/* Returns the weight of each stack and all that it calls. */
int64_t *subtree_weights(const AnalysisContext *context, const Profile *profile);

typedef struct {
    const char *function; /* part of its name; NULL for none */
    const char *module;   /* its whole name or its file's, or "" for a function of no module; NULL for any */
} FunctionName;

/* Returns one of its stacks; of functions with the very same name, in several modules, the heaviest. NONE only if the
 * profile is empty. Raises STATUS_INPUT, listing the candidates, if the name does not pick out one. */
uint32_t function_choose(const AnalysisContext *context, const Profile *profile, FunctionName name);
