/* Gives each HTTP span a route. One that is named only by its method gets the name of its request, such as
 * `GET /orders/{id}` or `GET /orders/{id} on stock`, since all such spans would be taken for one thing. */
#include "import/spans/reader.h"
#include "model/route_guess.h"

/* A call that names no template of its own has that of the server which answers it. */
static void routes_borrow(SpanReader *reader) {
    VEC_EACH(const SpanNode, node, reader->nodes) {
        if (node->parent == NONE) continue;
        const SpanRecord *record = span_record_of(reader, node);
        SpanRecord *caller = &reader->records.at[reader->nodes.at[node->parent].record];
        if (span_serves(record, caller) && !caller->route && caller->path && caller->path == record->path)
            caller->route = record->route;
    }
}

static void routes_fill(SpanReader *reader, Arena *arena) {
    Trace *trace = reader->pass->trace;
    VEC(RouteGuess) guesses = {0};
    VEC_EACH(const SpanNode, node, reader->nodes) {
        const SpanRecord *record = span_record_of(reader, node);
        if (record->path && !record->route)
            *VEC_ADD(arena, &guesses) = (RouteGuess){node->record, record->host, path_segments(trace, record->path)};
    }
    routes_guess(trace, arena, guesses.at, guesses.count);
    VEC_EACH(const RouteGuess, guess, guesses) reader->records.at[guess->row].route = guess->route;
}

/* Older instrumentation says `HTTP GET`, and a method that is not known is `HTTP`. */
static bool is_named_by_method(const Trace *trace, const SpanRecord *record) {
    if (!record->method || !(record->path || record->route)) return false;
    if (record->name == record->method) return true;
    Bytes name = strings_bytes(&trace->strings, record->name);
    return bytes_are(name, "HTTP") ||
           (bytes_skip(&name, "HTTP ") && bytes_are(name, trace_text(trace, record->method)));
}

void span_names_settle(SpanReader *reader) {
    Trace *trace = reader->pass->trace;
    Arena *arena = arena_new(reader->pass->arena);
    routes_borrow(reader);
    routes_fill(reader, arena);
    Map names = {arena};
    VEC_EACH(SpanRecord, record, reader->records) {
        if (!is_named_by_method(trace, record)) continue;
        Str *name = map_at(&names, record->route, pair_key(record->method, record->host));
        if (*name == NONE) {
            const char *route = trace_text(trace, record->route);
            *name = trace_intern(trace, text_format(arena, "%s %s%s%s%s", trace_text(trace, record->method),
                                                    *route == '/' ? "" : "/", route, record->host ? " on " : "",
                                                    trace_text(trace, record->host)));
        }
        record->name = *name;
    }
    arena_free(arena);
}
