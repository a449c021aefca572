/* What the viewer's routes share, and their handlers. */
#pragma once

#include <stdatomic.h>

#include "os/thread.h"
#include "report/viewer_setup.h"
#include "server/http.h"
#include "server/timeline.h"

typedef struct PathCache PathCache; /* see paths.c */

typedef struct {
    Loader *loader;
    const Trace *against;  /* or NULL */
    const Trace *sides[2]; /* that one and the loader's, for a diff */
    const Timeline *timeline;
    const char *name; /* for the page's title */
    WordVec source_folders;
    PathCache *paths;
    ReadWriteLock lock;
    _Atomic int64_t cancelled_id;               /* of the last statement that the user gave up on */
    _Atomic int64_t download_id, download_rows; /* of the last statement that makes CSV, and how far it is */
} Viewer;

PathCache *path_cache_new(Arena *arena);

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
RouteHandler route_finding;                                                  /* finding.c */
RouteHandler route_path, route_steps, route_step;                            /* paths.c */
RouteHandler route_sql, route_cancel, route_progress;                        /* sql.c */

/* Writes the arrows into and out of a bar, and for a task its critical path, as the array `arrows`. */
void arrows_write_of(Request *request, const Timeline *timeline, BarPlace place);
