/* How perf spells an event: `cycles`, `cycles:ppp`, `cpu_core/cycles/u`, `cycles/period=9/`. */
#pragma once

#include "base/bytes.h"

/* Without its unit and modifiers: `cycles` for all of those. */
Bytes perf_name_base(const char *name);

/* The same, and in the long form of one that has two: `context-switches` for `cs:u`. */
Bytes perf_name_usual(const char *name);

/* Whether it is counted in that mode, `u` for the user's or `k` for the kernel's, and not in the other. */
bool perf_name_is_only(const char *name, char mode);
