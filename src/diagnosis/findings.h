/* Fills the table `finding`: runs every rule, and ranks the findings by the time at stake. */
#pragma once

#include "model/trace.h"

/* Returns the parts that the rules need between them. */
Parts findings_needs(void);
