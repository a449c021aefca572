#include "base/pattern.h"

#include <ctype.h>
#include <string.h>

/* Not fnmatch(), because brackets are ordinary in the names of types. */
static bool wildcard_matches(const char *pattern, const char *pattern_end, const char *text) {
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (pattern < pattern_end && *pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (pattern < pattern_end &&
                   (*pattern == '?' || tolower((unsigned char)*pattern) == tolower((unsigned char)*text))) {
            bool is_any = *pattern++ == '?';
            do text++;
            while (is_any && (*text & 0xc0) == 0x80); /* the rest of a character */
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    while (pattern < pattern_end && *pattern == '*') pattern++;
    return pattern == pattern_end;
}

bool pattern_matches(const char *pattern, const char *text) {
    /* Whole first: the name of a generic type has commas of its own. */
    if (!pattern || wildcard_matches(pattern, pattern + strlen(pattern), text)) return true;
    for (const char *end; *(end = pattern + strcspn(pattern, ",")); pattern = end + 1)
        if (wildcard_matches(pattern, end, text)) return true;
    return wildcard_matches(pattern, pattern + strlen(pattern), text);
}
