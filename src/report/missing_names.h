/* The one line that a report gives to code with no names. */
#pragma once

#include "analysis/profile/module_names.h"
#include "load/request.h"

/* Returns NULL unless missing names hide a real share of the samples. `load` may be NULL. */
const char *missing_names_line(const AnalysisContext *context, const LoadRequest *load);

/* Returns a sentence with the command that would fetch the names that these modules lack. NULL if a public server would
 * have none of them, or servers were asked already. */
const char *missing_names_fetch(const AnalysisContext *context, ModuleNamesVec modules, const LoadRequest *load);
