/* Collections and compilations as slices, so that whatever draws or exports slices shows them too. */
#pragma once

#include "model/slices.h"

void runtime_slices_add(SliceBuilder *builder);
