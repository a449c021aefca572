/* The critical path of the run, a frame or a request, step by step. Each function returns the steps in time order, and
 * none if the trace does not tell them. They need PART(WHY). */
#pragma once

#include "analysis/why/explain.h"
#include "diagnosis/critical_path.h"

PathStepVec steps_of_run(const AnalysisContext *context);

/* An operation goes by its awaits, a frame by its tasks if it has any, and all else by its thread's waits. */
PathStepVec steps_of_stretch(const AnalysisContext *context, Explainer *explainer, Stretch stretch);
