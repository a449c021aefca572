/* The command that digs further into a finding. It is stored as a name and a list of options, from which both the shell
 * line and the viewer's link are made. */
#pragma once

#include "diagnosis/rule.h"

/* The option of `weft tree` that shows a frame's function; for NONE, the one that starts from the innermost frames. */
DrilldownOption drilldown_into(const AnalysisContext *context, uint32_t site);

/* Stores the drilldown of a row of `finding`, with options for its scope and those that the trace was loaded with. */
void drilldown_store(Arena *scratch, Trace *trace, uint32_t row, const Finding *finding);

/* Returns the command of a row of `finding`, for a shell. `inputs` is already quoted, and starts with a space. */
const char *drilldown_shell_line(Arena *arena, const Trace *trace, uint32_t row, const char *inputs);
