/* `weft why` for a whole run, by its critical path. */
#pragma once

#include "analysis/why/why.h"
#include "diagnosis/diagnosis.h"

/* Requires diagnosis_has_path(). */
const Why *run_why(const AnalysisContext *context, const Diagnosis *diagnosis);

/* The processes on the critical path. `diagnosis` may be NULL, which gives no rows. */
ResultTable *run_why_processes(const AnalysisContext *context, const Diagnosis *diagnosis);
