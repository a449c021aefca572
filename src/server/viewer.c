#include "server/viewer.h"

#include <inttypes.h>

#include "analysis/profile/samples.h"
#include "model/clock.h"

/* The build makes these from web/. */
extern const Bytes web_index_html, web_app_js, web_app_css, web_icon_svg;

Viewer *viewer_new(Arena *arena, Loader *loader, const Trace *against, const char *name) {
    Viewer *viewer = ARENA_NEW(arena, Viewer);
    *viewer = (Viewer){loader, against, timeline_new(arena, loader->trace), name, PTHREAD_RWLOCK_INITIALIZER, -1};
    loader->request.read.progress = (Progress){0};
    return viewer;
}

static void lock_release(void *lock) { pthread_rwlock_unlock(lock); }

Viewer *viewer_hold(const Request *request, Arena *arena, bool alone) {
    Viewer *viewer = request->context;
    void **held = arena_defer(arena, lock_release);
    (alone ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&viewer->lock);
    *held = &viewer->lock;
    return viewer;
}

Span request_window(const Request *request) {
    int64_t start_ts = request_int(request, "start", -TS_LIMIT, TS_LIMIT);
    return (Span){start_ts, request_int(request, "end", start_ts + 1, TS_LIMIT + 1)};
}

Place request_place(const Request *request, const Timeline *timeline) {
    const char *list = request_text(request, "place");
    if (!list) guard_raise(STATUS_USAGE, "`place` must be TRACK.DEPTH.INDEX");
    Place place = {request_list_take(&list, (int64_t)timeline->tracks.count - 1)};
    const TimelineTrack *track = &timeline->tracks.at[place.track];
    place.depth = request_list_take(&list, (int64_t)track->levels.count - 1);
    place.index = request_list_take(&list, (int64_t)track->levels.at[place.depth].bars.count - 1);
    return place;
}

#define ROUTE_OF_FILE(name, bytes, type) \
    Status route_##name(Request *request, Error *error) { \
        (void)error; \
        request->reply_type = type; \
        text_add_bytes(&request->reply, bytes); \
        return STATUS_OK; \
    }

ROUTE_OF_FILE(page, web_index_html, "text/html; charset=utf-8")
ROUTE_OF_FILE(script, web_app_js, "text/javascript; charset=utf-8")
ROUTE_OF_FILE(style, web_app_css, "text/css; charset=utf-8")
ROUTE_OF_FILE(icon, web_icon_svg, "image/svg+xml")

Status route_trace(Request *request, Error *error) {
    (void)error;
    const Viewer *viewer = viewer_hold(request, request->arena, false);
    const Trace *trace = viewer->loader->trace;
    Text *text = &request->reply;
    text_add(text, "{\"path\":");
    text_add_json(text, bytes_of(trace_text(trace, trace->source.path[0])));
    text_add(text, ",\"name\":");
    text_add_json(text, bytes_of(viewer->name));
    text_add(text, ",\"against\":");
    text_add_json(text, bytes_of(viewer->against ? trace_text(viewer->against, viewer->against->source.path[0]) : ""));
    text_addf(text,
              ",\"origin_ts\":\"%" PRId64 "\",\"start_ts\":\"%" PRId64 "\",\"end_ts\":\"%" PRId64
              "\",\"tracks\":%zu,\"counts\":{",
              trace->trace_bounds.start_ts[0], viewer->timeline->span.start_ts, viewer->timeline->span.end_ts,
              viewer->timeline->tracks.count);
    for (TableId id = 0, count = 0; id < TABLE_COUNT; id++)
        if (table_decls[id].help && trace_table(trace, id)->count > 0)
            text_addf(text, "%s\"%s\":%u", count++ ? "," : "", table_decls[id].name, trace_table(trace, id)->count);
    bool has_slices = false, has_managed = false;
    for (size_t i = 0; i < viewer->timeline->tracks.count; i++)
        has_slices |= strcmp(viewer->timeline->tracks.at[i].kind, "slices") == 0;
    AnalysisContext context = context_new(request->arena, trace);
    const char *kind;
    if (sample_choice_new(&context).taken == NONE)
        context.kind = "managed", has_managed = samples_chosen(&context, &kind).count > 0;
    text_addf(text, "},\"slices\":%s,\"managed\":%s}", has_slices ? "true" : "false", has_managed ? "true" : "false");
    return STATUS_OK;
}
