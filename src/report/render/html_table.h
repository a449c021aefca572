/* Text and tables as HTML. */
#pragma once

#include "analysis/context.h"
#include "base/text.h"

/* Adds `plain` as text, between two pieces of markup. */
void html_add(Text *text, const char *before, const char *plain, const char *after);

/* Has the columns that the terminal shows, and nothing if there are no rows. A row whose `blamed` is 1 is marked. */
void html_add_table(const AnalysisContext *context, Text *text, const char *title, const ResultTable *result);
