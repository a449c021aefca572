/* The result of a check for a pull request, and for a CI server's list of tests. */
#pragma once

#include "analysis/inquiry.h"

/* The inquiry's `state` is a Judgement. */
void verdicts_write_markdown(const Inquiry *inquiry, Text *text);
void verdicts_write_junit(const Inquiry *inquiry, Text *text);
