/* Finds where a JSON string or container ends, which is most of the work of reading JSON. */
#pragma once

#include "base/bytes.h"

/* Each takes the first byte after the opening quote or bracket, and gives the first after the closing one; NULL if
 * there is none before `end`. Brackets of the two kinds are not told apart. */
typedef struct {
    const uint8_t *(*string_end)(const uint8_t *at, const uint8_t *end);
    const uint8_t *(*container_end)(const uint8_t *at, const uint8_t *end);
} JsonScanner;

/* Whether the inside of a string has an escape that JSON lacks. Such a string may end in a backslash, as a folder's
 * path does, if no other quote is in it and what follows is the end of a member. */
bool json_has_bad_escape(Bytes bare);

extern const JsonScanner json_portable_scanner;

/* One with vector instructions if this processor has them. Its results are the same. */
const JsonScanner *json_best_scanner(void);
