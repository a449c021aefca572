/* The patterns by which users choose among names. */
#pragma once

#include "base/bytes.h"

/* In any letter case, with `*` and `?` as wildcards and `,` between alternatives. A NULL pattern matches all. */
bool pattern_matches(const char *pattern, const char *text);

/* The same for one alternative, in which a comma is ordinary. */
bool wildcard_matches(const char *pattern, const char *pattern_end, const char *text);

/* These three ignore letter case in any script. The first gives the text after the prefix, or NULL if it has another
 * start; the prefix lies in a text that ends in a NUL. */
const char *caseless_skip(const char *text, Bytes prefix);
bool caseless_equal(const char *a, const char *b);
bool caseless_contains(const char *text, const char *part);

/* For lists that are tried on many names. Letter case counts, and an entry is `name`, `start*` or `*part*`. The list
 * ends in NULL. */
bool name_list_has(const char *const *list, const char *name);
