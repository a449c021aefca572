#include "analysis/requests/routes.h"

#include <ctype.h>
#include <strings.h>

#include "analysis/profile/sites.h"
#include "base/lines.h"
#include "base/map.h"

enum { MOST_SEGMENTS = 16, MOST_TEMPLATES = 2000 };

static Bytes segments_of(const Trace *trace, Str path) {
    Bytes rest = strings_bytes(&trace->strings, path);
    bytes_skip(&rest, "/");
    return rest;
}

/* Returns how many of the template's segments are literal, or -1 if the path does not match. */
static int template_match(Bytes template, Bytes path) {
    int literals = 0;
    while (template.size > 0) {
        Bytes wanted = bytes_split(&template, '/'), given = bytes_split(&path, '/');
        if (bytes_find(wanted, "{*")) return literals;
        if (bytes_find(wanted, "{")) {
            if (given.size == 0 && !bytes_find(wanted, "?}") && !bytes_find(wanted, "=")) return -1;
        } else if (wanted.size != given.size ||
                   (given.size && strncasecmp((const char *)wanted.at, (const char *)given.at, given.size) != 0)) {
            return -1;
        } else {
            literals++;
        }
    }
    return path.size == 0 ? literals : -1;
}

/* A conventional route, such as `{controller}/{action}`, stands for many and says nothing. */
static Str template_find(const Trace *trace, IndexVec templates, Str path) {
    Str best = STR_NULL;
    int most = 0;
    VEC_EACH(const uint32_t, template, templates) {
        int literals = template_match(segments_of(trace, *template), segments_of(trace, path));
        if (literals > most) best = *template, most = literals;
    }
    return best;
}

/* A number, an id, an address or a token. A word with a digit or two, such as `v1` or `oauth2`, is none. */
static bool segment_is_value(Bytes segment) {
    enum { LONGEST_WORD = 32, LONGEST_WORD_WITH_DIGITS = 12, MOST_DIGITS = 2 };
    size_t digits = 0;
    for (size_t i = 0; i < segment.size; i++) digits += isdigit(segment.at[i]) != 0;
    return segment.size > LONGEST_WORD || bytes_find(segment, "@") || bytes_find(segment, "%") ||
           bytes_find(segment, "=") ||
           (digits > 0 && (isdigit(segment.at[0]) || digits > MOST_DIGITS || segment.size > LONGEST_WORD_WITH_DIGITS));
}

/* A request whose route is being worked out, a segment at a time. */
typedef struct {
    uint32_t row;
    Bytes rest;
    Str segment;
} Guess;

/* A place in the routes that has very many different words is a variable too. Returns whether any segments are left. */
static bool segments_take(Trace *trace, Arena *scratch, Guess *guesses, size_t count, int depth) {
    const uint32_t most_words = depth == 0 ? 200 : 25;
    RequestTable *requests = &trace->request;
    Map words = {scratch}, counts = {scratch}, routes = {scratch};
    Text route = {.arena = scratch};
    bool has_more = false;
    for (Guess *guess = guesses; guess < guesses + count; guess++) {
        bool has_segment = guess->rest.size > 0;
        Bytes segment = bytes_split(&guess->rest, '/');
        guess->segment =
            !has_segment ? NONE : strings_add(&trace->strings, segment_is_value(segment) ? bytes_of("{id}") : segment);
        uint32_t *is_seen = has_segment ? map_at(&words, requests->route[guess->row],
                                                 pair_key(requests->host[guess->row], guess->segment))
                                        : NULL;
        if (is_seen && *is_seen == NONE)
            *is_seen = ++*map_at(&counts, requests->route[guess->row], requests->host[guess->row]) != NONE;
    }
    for (const Guess *guess = guesses; guess < guesses + count; guess++) {
        if (guess->segment == NONE) continue;
        Str *so_far = &requests->route[guess->row];
        bool is_variable = map_get(&counts, *so_far, requests->host[guess->row]) >= most_words,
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

static IndexVec templates_of(const Trace *trace, Arena *scratch) {
    const AsyncEventTable *events = &trace->async_event;
    IndexVec templates = {0};
    Map seen = {scratch};
    for (uint32_t row = 0; row < events->table.count && templates.count < MOST_TEMPLATES; row++)
        if (events->kind[row] == ASYNC_ROUTE && events->path[row] && *map_at(&seen, 0, events->path[row]) == NONE)
            *map_at(&seen, 0, events->path[row]) = *VEC_ADD(scratch, &templates) = events->path[row];
    return templates;
}

/* The event of a call has no method, but HttpClient's functions are named for it. Gives the caller's frame too. */
static Str method_on_stack(Trace *trace, uint32_t *stack) {
    static const char *const methods[][2] = {
        {"Get", "GET"}, {"Post", "POST"}, {"Put", "PUT"}, {"Patch", "PATCH"}, {"Delete", "DELETE"}};
    enum { MOST_FRAMES = 40 };
    Str found = STR_NULL;
    for (int depth = 0; *stack != NONE && depth < MOST_FRAMES && !site_is_own(trace, *stack);
         depth++, *stack = trace->stack.parent_id[*stack]) {
        Bytes name = strings_bytes(&trace->strings, trace->stack.function[*stack]);
        bool is_client = bytes_skip(&name, "System.Net.Http.HttpClient.") ||
                         bytes_skip(&name, "System.Net.Http.HttpClient+<") ||
                         bytes_skip(&name, "System.Net.Http.Json.HttpClientJsonExtensions.");
        for (size_t i = 0; is_client && i < COUNT_OF(methods); i++)
            if (bytes_skip(&name, methods[i][0])) found = trace_intern(trace, methods[i][1]);
    }
    return found;
}

/* Optimised code drops the frame that tells. So a call is taken to be like the others of its function to its route. */
static void call_methods_find(Trace *trace, Arena *scratch) {
    RequestTable *requests = &trace->request;
    Map methods = {scratch};
    for (int round = 0; round < 2; round++)
        for (uint32_t row = 0; row < requests->table.count; row++) {
            if (requests->method[row] || requests->stack_id[row] == NONE) continue;
            uint32_t caller = requests->stack_id[row];
            Str own = method_on_stack(trace, &caller),
                *usual = map_at(&methods, caller == NONE ? STR_NULL : trace->stack.function[caller],
                                pair_key(requests->host[row], requests->route[row]));
            if (own) *usual = *usual == NONE || *usual == own ? own : STR_NULL;
            requests->method[row] = own || round == 0 || *usual == NONE ? own : *usual;
        }
}

/* Many requests have one name, so each is made once. */
static void names_make(Trace *trace, Arena *scratch, uint32_t first) {
    RequestTable *requests = &trace->request;
    Text text = {.arena = scratch};
    Map named[2] = {{scratch}, {scratch}};
    for (uint32_t row = first; row < requests->table.count; row++) {
        bool is_http = !requests->name[row];
        Str given = is_http ? requests->route[row] : requests->name[row];
        uint32_t *alike = map_at(&named[is_http], given, pair_key(requests->method[row], requests->host[row]));
        if (*alike != NONE) {
            requests->name[row] = requests->name[*alike], requests->route[row] = requests->route[*alike];
            continue;
        }
        *alike = row;
        const char *route = trace_text(trace, given), *method = is_http ? trace_text(trace, requests->method[row]) : "",
                   *host = trace_text(trace, requests->host[row]);
        text.size = 0;
        text_addf(&text, "%s%s", method, *method ? " " : "");
        size_t start = text.size;
        text_addf(&text, "%s%s", *route == '/' || !is_http ? "" : "/", route);
        size_t end = text.size;
        text_addf(&text, "%s%s", *host ? " on " : "", host);
        requests->name[row] = strings_add(&trace->strings, text_bytes(&text));
        requests->route[row] = strings_add(&trace->strings, (Bytes){(const uint8_t *)text.at + start, end - start});
    }
}

void routes_find(Trace *trace, Arena *scratch, uint32_t first) {
    RequestTable *requests = &trace->request;
    IndexVec templates = templates_of(trace, scratch);
    VEC(Guess) guesses = {0};
    Map matches = {scratch};
    for (uint32_t row = first; row < requests->table.count; row++) {
        if (requests->route[row] || requests->name[row]) continue;
        uint32_t *template = requests->direction[row] == DIRECTION_IN && templates.count
                                 ? map_at(&matches, 0, requests->path[row])
                                 : NULL;
        if (template && *template == NONE) *template = template_find(trace, templates, requests->path[row]);
        if (!template || !(requests->route[row] = *template))
            *VEC_ADD(scratch, &guesses) = (Guess){row, segments_of(trace, requests->path[row])};
    }
    for (int depth = 0; depth < MOST_SEGMENTS && segments_take(trace, scratch, guesses.at, guesses.count, depth);)
        depth++;
    if (first == 0) call_methods_find(trace, scratch);
    names_make(trace, scratch, first);
}
