/* What the viewer's routes share, and their handlers. */
#pragma once

#include <stdatomic.h>

#include "load/load.h"
#include "os/thread.h"
#include "server/http.h"
#include "server/timeline.h"

typedef struct {
    Loader *loader;
    const Trace *against;  /* or NULL */
    const Trace *sides[2]; /* that one and the loader's, for a diff */
    const Timeline *timeline;
    const char *name; /* for the page's title */
    ReadWriteLock lock;
    _Atomic int64_t cancelled_id; /* of the last statement that the user gave up on */
} Viewer;

/* The trace has PART(FINDING). */
Viewer *viewer_new(Arena *arena, Loader *loader, const Trace *against, const char *name);

/* Holds the trace until the arena is freed: for reading beside others, or `alone` for adding to it. */
Viewer *viewer_hold(const Request *request, Arena *arena, bool alone);

static inline const Timeline *viewer_timeline(const Request *request) {
    return viewer_hold(request, request->arena, false)->timeline;
}

/* From `start` and `end`. These two raise STATUS_USAGE. */
Span request_window(const Request *request);
/* From `place`, as TRACK.DEPTH.INDEX. */
BarPlace request_place(const Request *request, const Timeline *timeline);

typedef Status RouteHandler(Request *request, Error *error);
RouteHandler route_page, route_script, route_style, route_icon, route_trace; /* viewer.c */
RouteHandler route_overview, route_run;                                      /* reports.c */
RouteHandler route_tracks, route_tiles;                                      /* tiles.c */
RouteHandler route_bar;                                                      /* bar.c */
RouteHandler route_arrows;                                                   /* arrows.c */
RouteHandler route_search, route_locate;                                     /* search.c */
RouteHandler route_sql, route_cancel;                                        /* sql.c */

/* Writes the arrows into and out of a bar, and for a task its critical path, as the array `arrows`. */
void arrows_write_of(Request *request, const Timeline *timeline, BarPlace place);
