/* The opening of `weft report` and `weft info`: what the trace is, and whether it can be trusted. */
#pragma once

#include "cli/command.h"

void about_show(Run *run);

/* Its length, subject, machine and size. */
const char *about_sentence(const AnalysisContext *context);

/* The inputs as the user gave them, in short. */
const char *about_name(const Run *run);

/* Whether a report tells this kind of `health`, although it is only information. */
bool about_tells(const char *name);
