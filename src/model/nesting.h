/* The last step of building slices: their order, and the nesting of those that came with times alone. */
#pragma once

#include "model/slices.h"

/* No slice may be open. */
void nesting_settle(SliceBuilder *builder);
