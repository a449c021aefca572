/* The result of a check for a pull request, and for a CI server's list of tests. */
#pragma once

#include "analysis/compare/check.h"

void check_write_markdown(const CheckResult *check, Text *text);
void check_write_junit(const CheckResult *check, Text *text);

/* For runs that could not even be measured. */
void refusal_write_markdown(const char *test, const char *cause, Text *text);
void refusal_write_junit(const char *test, const char *cause, Text *text);
