#include "base/spelling.h"

#include <ctype.h>
#include <strings.h>

#include "base/bytes.h"

enum { MOST_LETTERS = 63 };

Spelling spelling_new(const char *typed) { return (Spelling){typed, NULL, strlen(typed) > 4 ? 3 : 2}; }

static bool same_letter(char a, char b) { return tolower((unsigned char)a) == tolower((unsigned char)b); }

/* Insertions, deletions, changes and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
    uint8_t costs[MOST_LETTERS + 1][MOST_LETTERS + 1];
    for (size_t i = 0; i <= a_size; i++) {
        for (size_t k = 0; k <= b_size; k++) {
            int cost = (int)(i + k);
            if (i > 0 && k > 0)
                cost = MIN(MIN(costs[i - 1][k], costs[i][k - 1]) + 1,
                           costs[i - 1][k - 1] + !same_letter(a[i - 1], b[k - 1]));
            if (i > 1 && k > 1 && same_letter(a[i - 1], b[k - 2]) && same_letter(a[i - 2], b[k - 1]))
                cost = MIN(cost, costs[i - 2][k - 2] + 1);
            costs[i][k] = (uint8_t)cost;
        }
    }
    return costs[a_size][b_size];
}

void spelling_offer(Spelling *spelling, const char *word) {
    size_t typed_size = strlen(spelling->typed), size = strlen(word), shorter = MIN(typed_size, size);
    if (typed_size > MOST_LETTERS || size > MOST_LETTERS) return;
    size_t distance = edit_distance(spelling->typed, typed_size, word, size);
    /* A word that is cut short or runs on, as `allocations` for `allocs`, is as close as one slip. */
    if (shorter >= 3 && strncasecmp(spelling->typed, word, shorter - (shorter > 4)) == 0) distance = MIN(distance, 1);
    if (distance >= spelling->distance) return;
    spelling->best = word;
    spelling->distance = distance;
}
