/* How perf spells an event: `cycles`, `cycles:ppp`, `cpu_core/cycles/u`, `cycles/period=9/`. */
#pragma once

#include "base/bytes.h"

/* Without its unit and modifiers: `cycles` for all of those. */
Bytes perf_name_base(const char *name);

/* Returns an event's name without modifiers, and in its long form: `context-switches` for `cs:u`. */
Bytes perf_name_usual(const char *name);

/* Whether it is counted in that mode, `u` for the user's or `k` for the kernel's, and not in the other. */
bool perf_name_is_only(const char *name, char mode);
