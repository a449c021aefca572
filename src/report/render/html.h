/* `weft report` as one page of HTML and CSS, which needs no other file and runs no script, so that it can be mailed. */
#pragma once

#include "analysis/context.h"

/* Needs PART(FINDING). `event` chooses the samples, and may be NULL. */
void html_write(const AnalysisContext *context, const char *event, const char *name, Text *text);
