/* Runs every rule, and ranks the findings by the time at stake. */
#pragma once

#include "model/trace.h"

/* Fills the `finding` table. Needs PARTS_ANALYSED. */
void findings_tabulate(Trace *trace);
