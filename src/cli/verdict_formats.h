/* The result of a check for a pull request, and for a CI server's list of tests. */
#pragma once

#include "analysis/inquiry.h"

/* The inquiry's `state` is a Judgement. */
void verdicts_write_markdown(const Inquiry *inquiry, Text *text);
void verdicts_write_junit(const Inquiry *inquiry, Text *text);

/* In their place, for runs that could not even be measured. */
void refusal_write_markdown(const char *test, const char *cause, Text *text);
void refusal_write_junit(const char *test, const char *cause, Text *text);
