#include "base/pattern.h"

#include <unicase.h>
#include <unistr.h>

#include "os/search.h"

/* Steps over a character, and gives it in one letter case. A byte that is no UTF-8 is a character of its own. */
static inline uint32_t folded_take(const char **text) {
    uint8_t first = (uint8_t) * *text;
    if (LIKELY(first < 0x80)) return ++*text, first >= 'A' && first <= 'Z' ? first + ('a' - 'A') : first;
    ucs4_t character;
    int size = u8_strmbtouc(&character, (const uint8_t *)*text);
    *text += MAX(size, 1);
    return size > 0 ? uc_tolower(uc_toupper(character)) : (uint32_t)first << 24;
}

const char *caseless_skip(const char *text, Bytes prefix) {
    for (const char *at = (const char *)prefix.at, *end = at + prefix.size; at < end;)
        if (!*text || folded_take(&text) != folded_take(&at)) return NULL;
    return text;
}

bool caseless_equal(const char *a, const char *b) {
    const char *rest = caseless_skip(a, bytes_of(b));
    return rest && !*rest;
}

bool caseless_contains(const char *text, const char *part) {
    Bytes sought = bytes_of(part);
    for (; !caseless_skip(text, sought); folded_take(&text))
        if (!*text) return false;
    return true;
}

/* Not fnmatch(), because brackets are ordinary in the names of types. */
bool wildcard_matches(const char *pattern, const char *pattern_end, const char *text) {
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (pattern < pattern_end && *pattern == '*') {
            after_star = ++pattern;
            retry = text;
            continue;
        }
        uint32_t wanted = pattern < pattern_end ? folded_take(&pattern) : 0;
        if (folded_take(&text) == wanted || wanted == '?') continue;
        if (!after_star) return false;
        pattern = after_star;
        folded_take(&retry);
        text = retry;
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

bool name_list_has(const char *const *list, const char *name) {
    for (const char *entry; (entry = *list); list++) {
        if (*entry != *name && *entry != '*') continue;
        size_t size = strlen(entry);
        if (*entry == '*'            ? os_memmem(name, strlen(name), entry + 1, size - 2) != NULL
            : entry[size - 1] == '*' ? strncmp(entry, name, size - 1) == 0
                                     : strcmp(entry, name) == 0)
            return true;
    }
    return false;
}
