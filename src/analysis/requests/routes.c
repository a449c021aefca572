#include "analysis/requests/routes.h"

#include <strings.h>

#include "analysis/profile/sites.h"
#include "base/lines.h"
#include "base/map.h"
#include "model/route_guess.h"

enum { MOST_TEMPLATES = 2000 };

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
        int literals = template_match(path_segments(trace, *template), path_segments(trace, path));
        if (literals > most) best = *template, most = literals;
    }
    return best;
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
    VEC(RouteGuess) guesses = {0};
    Map matches = {scratch};
    for (uint32_t row = first; row < requests->table.count; row++) {
        if (requests->route[row] || requests->name[row]) continue;
        uint32_t *template = requests->direction[row] == DIRECTION_IN && templates.count
                                 ? map_at(&matches, 0, requests->path[row])
                                 : NULL;
        if (template && *template == NONE) *template = template_find(trace, templates, requests->path[row]);
        if (!template || !(requests->route[row] = *template))
            *VEC_ADD(scratch, &guesses) =
                (RouteGuess){row, requests->host[row], path_segments(trace, requests->path[row])};
    }
    routes_guess(trace, scratch, guesses.at, guesses.count);
    VEC_EACH(const RouteGuess, guess, guesses) requests->route[guess->row] = guess->route;
    if (first == 0) call_methods_find(trace, scratch);
    names_make(trace, scratch, first);
}
