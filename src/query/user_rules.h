/* Rules that users write: SELECT statements, each row of which is a finding. docs/findings.md has their columns. */
#pragma once

#include "load/load.h"

/* Runs those of the loader's request, if it has any, and ranks their findings among the others. A mistake in them is
 * STATUS_USAGE. They can only read the trace. */
Status user_rules_apply(Loader *loader, Error *error);
