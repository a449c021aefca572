/* The patterns by which users choose among names. */
#pragma once

#include <stdbool.h>

/* In any letter case, with `*` and `?` as wildcards and `,` between alternatives. A NULL pattern matches all. */
bool pattern_matches(const char *pattern, const char *text);
