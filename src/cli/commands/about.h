/* The opening of `weft report` and `weft info`: what the trace is, and whether it can be trusted. */
#pragma once

#include "cli/command.h"

void about_show(Run *run);

/* Its length, subject, machine and size. */
const char *about_sentence(const Inquiry *inquiry);
