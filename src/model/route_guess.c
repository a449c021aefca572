#include "model/route_guess.h"

#include <ctype.h>

#include "base/map.h"

enum { MOST_SEGMENTS = 16 };

/* A number, an id, an address or a token. A word with a digit or two, such as `v1` or `oauth2`, is none. */
static bool segment_is_value(Bytes segment) {
    enum { LONGEST_WORD = 32, LONGEST_WORD_WITH_DIGITS = 12, MOST_DIGITS = 2 };
    size_t digits = 0;
    for (size_t i = 0; i < segment.size; i++) digits += isdigit(segment.at[i]) != 0;
    return segment.size > LONGEST_WORD || bytes_find(segment, "@") || bytes_find(segment, "%") ||
           bytes_find(segment, "=") ||
           (digits > 0 && (isdigit(segment.at[0]) || digits > MOST_DIGITS || segment.size > LONGEST_WORD_WITH_DIGITS));
}

/* A place in the routes that has very many different words is a variable too. Returns whether any segments are left. */
static bool segments_take(Trace *trace, Arena *scratch, RouteGuess *guesses, size_t count, int depth) {
    const uint32_t most_words = depth == 0 ? 200 : 25;
    Map words = {scratch}, counts = {scratch}, routes = {scratch};
    Text route = {.arena = scratch};
    bool has_more = false;
    for (RouteGuess *guess = guesses; guess < guesses + count; guess++) {
        bool has_segment = guess->rest.size > 0;
        Bytes segment = bytes_split(&guess->rest, '/');
        guess->segment =
            !has_segment ? NONE : strings_add(&trace->strings, segment_is_value(segment) ? bytes_of("{id}") : segment);
        uint32_t *is_seen = has_segment ? map_at(&words, guess->route, pair_key(guess->host, guess->segment)) : NULL;
        if (is_seen && *is_seen == NONE) *is_seen = ++*map_at(&counts, guess->route, guess->host) != NONE;
    }
    for (RouteGuess *guess = guesses; guess < guesses + count; guess++) {
        if (guess->segment == NONE) continue;
        Str *so_far = &guess->route;
        bool is_variable = map_get(&counts, *so_far, guess->host) >= most_words,
             has_rest = depth + 1 == MOST_SEGMENTS && guess->rest.size > 0;
        uint32_t *longer = map_at(&routes, *so_far, pair_key(is_variable ? STR_NULL : guess->segment, has_rest));
        if (*longer == NONE) {
            route.size = 0;
            text_addf(&route, "%s/%s%s", trace_text(trace, *so_far),
                      is_variable ? "{id}" : trace_text(trace, guess->segment), has_rest ? "/{*rest}" : "");
            *longer = strings_add(&trace->strings, text_bytes(&route));
        }
        *so_far = *longer;
        has_more |= guess->rest.size > 0;
    }
    return has_more;
}

void routes_guess(Trace *trace, Arena *scratch, RouteGuess *guesses, size_t count) {
    for (int depth = 0; count > 0 && depth < MOST_SEGMENTS && segments_take(trace, scratch, guesses, count, depth);)
        depth++;
}
