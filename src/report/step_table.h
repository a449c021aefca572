/* The steps of a critical path, in words. */
#pragma once

#include "diagnosis/path_steps.h"

/* What a thread or a request does in the step, such as "waits for a lock". */
const char *step_does(const PathStep *step);

/* What it waits for, or the task that it is; or STR_NULL. */
Str step_object(const Trace *trace, const PathStep *step);

/* The stack that it waits in or awaits at; for running, that of its middle sample. It may be NONE. */
uint32_t step_stack(Explainer *explainer, Arena *arena, const PathStep *step);

/* A row for each step, in the order given. Shares are of `whole_dur`. */
ResultTable *step_table(const AnalysisContext *context, Explainer *explainer, PathStepVec steps, int64_t whole_dur);

/* The calls that a request made, in time order; none for NONE. */
ResultTable *call_table(const AnalysisContext *context, uint32_t request);
