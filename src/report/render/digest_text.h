/* `weft report` as text: what the trace is, its findings, and a few lines on each subject. */
#pragma once

#include "report/report.h"

/* `event` chooses the samples, and may be NULL. */
void digest_write_text(const Report *report, const char *event, Output *out);
