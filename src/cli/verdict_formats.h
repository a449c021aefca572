/* The result of a check for a pull request, and for a CI server's list of tests. */
#pragma once

#include "analysis/context.h"

/* The context's `state` is a CheckResult. */
void check_write_markdown(const AnalysisContext *context, Text *text);
void check_write_junit(const AnalysisContext *context, Text *text);

/* In their place, for runs that could not even be measured. */
void refusal_write_markdown(const char *test, const char *cause, Text *text);
void refusal_write_junit(const char *test, const char *cause, Text *text);
