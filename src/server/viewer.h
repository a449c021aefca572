/* What the viewer's routes share, and those of them that need no command. docs/viewer.md lists them all. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "load/load.h"
#include "server/http.h"
#include "server/timeline.h"

typedef struct {
    Loader *loader;
    const Trace *against; /* or NULL */
    const Timeline *timeline;
    const char *name; /* for the page's title */
    pthread_rwlock_t lock;
    _Atomic int64_t cancelled_id; /* of the last statement that the user gave up on */
} Viewer;

/* The trace has PART_FINDINGS. */
Viewer *viewer_new(Arena *arena, Loader *loader, const Trace *against, const char *name);

/* Holds the trace until the arena is freed: for reading beside others, or `alone` for adding to it. */
Viewer *viewer_hold(const Request *request, Arena *arena, bool alone);

static inline const Timeline *viewer_timeline(const Request *request) {
    return viewer_hold(request, request->arena, false)->timeline;
}

/* From `start` and `end`. These two raise STATUS_USAGE. */
Span request_window(const Request *request);
/* From `place`, as TRACK.DEPTH.INDEX. */
Place request_place(const Request *request, const Timeline *timeline);

typedef Status Answer(Request *request, Error *error);
Answer route_page, route_script, route_style, route_icon, route_trace; /* viewer.c */
Answer route_tracks, route_tiles;                                      /* tiles.c */
Answer route_bar;                                                      /* bar.c */
Answer route_arrows;                                                   /* arrows.c */
Answer route_search, route_locate;                                     /* search.c */
Answer route_sql, route_cancel;                                        /* sql.c */

/* The arrows into and out of a bar, and for a task its critical path, as a JSON array. */
void arrows_write_of(const Request *request, const Timeline *timeline, Place place, Text *text);
