/* Works out routes such as `/orders/{id}` from the paths of requests that name no template. */
#pragma once

#include "base/lines.h"
#include "model/trace.h"

/* A request whose route is worked out, a segment at a time. The caller sets the first three fields. */
typedef struct {
    uint32_t row; /* for the caller's use */
    Str host;
    Bytes rest; /* at first, the path_segments() of its path */
    Str segment;
    Str route; /* the result; STR_NULL for the path `/` */
} RouteGuess;

/* Returns a path or a template without its first slash. */
static inline Bytes path_segments(const Trace *trace, Str path) {
    Bytes rest = strings_bytes(&trace->strings, path);
    bytes_skip(&rest, "/");
    return rest;
}

void routes_guess(Trace *trace, Arena *scratch, RouteGuess *guesses, size_t count);
