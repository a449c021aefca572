/* Call trees. Rows come depth first, the heaviest child first. Shares are of the whole profile. */
#pragma once

#include "analysis/context.h"

Analysis tree_top_down;
Analysis tree_bottom_up;
Analysis tree_hot_path; /* from the top, always into the heaviest callee */

/* Around the context's `function`. A recursive function counts at its outermost call. These raise STATUS_INPUT, listing
 * the candidates, unless the name picks out one function. */
Analysis tree_callers, tree_callees;
