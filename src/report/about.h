/* The opening of `weft report` and `weft info`: what the trace is, and whether it can be trusted. */
#pragma once

#include "analysis/context.h"
#include "load/request.h"
#include "report/render/output.h"

/* If it `is_brief`, it leaves out the information in `health` that about_tells() does not name. */
void about_write(const AnalysisContext *context, bool is_brief, Output *out);

/* Returns a sentence with the trace's length, subject, machine and size. */
const char *about_sentence(const AnalysisContext *context);

/* Returns the inputs as the user gave them, in short. */
const char *about_name(Arena *arena, const LoadRequest *load);

/* Returns the rows of `health` of the sources in scope. */
IndexVec health_in_scope(const AnalysisContext *context);

/* Whether a report tells this row of `health` even if it is only information. */
bool about_tells(const Trace *trace, uint32_t row);
