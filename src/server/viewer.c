#include "server/viewer.h"

#include "analysis/profile/samples.h"
#include "model/clock.h"
#include "model/java.h"
#include "model/sched.h"
#include "os/thread.h"

/* The build makes these from web/. */
extern const Bytes web_index_html, web_app_js, web_app_css, web_icon_svg;

static void reader_release(void *lock) { os_rwlock_unlock(lock, false); }

static void writer_release(void *lock) { os_rwlock_unlock(lock, true); }

Viewer *viewer_hold(const Request *request, Arena *arena, bool alone) {
    Viewer *viewer = request->context;
    void **held = arena_defer(arena, alone ? writer_release : reader_release);
    os_rwlock_lock(&viewer->lock, alone);
    *held = &viewer->lock;
    return viewer;
}

Span request_window(const Request *request) {
    int64_t start_ts = request_int(request, "start", -TS_LIMIT, TS_LIMIT);
    return (Span){start_ts, request_int(request, "end", start_ts + 1, TS_LIMIT + 1)};
}

BarPlace request_place(const Request *request, const Timeline *timeline) {
    const char *list = request_text(request, "place");
    if (!list) guard_raise(STATUS_USAGE, "`place` must be TRACK.DEPTH.INDEX");
    BarPlace place = {request_list_take(&list, (int64_t)timeline->tracks.count - 1)};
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

/* The kinds of sample that `--event` chooses from, and the one that is taken without it. */
static void events_write(const AnalysisContext *context, JsonWriter *json) {
    IndexVec kinds = sample_kinds(context);
    json_put_text(json, "event", sample_choice_new(context, NULL).kind);
    json_begin_array(json, "events");
    VEC_EACH(const uint32_t, kind, kinds) {
        if (!pattern_matches("managed,external,idle", trace_text(context->trace, *kind)))
            json_put_text(json, NULL, trace_text(context->trace, *kind));
    }
    json_end(json);
}

static bool any_is_true(const uint8_t *cells, uint32_t count) { return count > 0 && memchr(cells, true, count); }

Status route_trace(Request *request, UNUSED Error *error) {
    const Viewer *viewer = viewer_hold(request, request->arena, false);
    const Trace *trace = viewer->loader->trace;
    const Timeline *timeline = viewer->timeline;
    JsonWriter *json = &request->json;
    json_begin_object(json, NULL);
    json_put_text(json, "path", trace_text(trace, trace->source.path[0]));
    json_put_text(json, "name", viewer->name);
    json_put_text(json, "against",
                  viewer->against ? trace_text(viewer->against, viewer->against->source.path[0]) : NULL);
    json_put_time(json, "origin_ts", trace->trace_bounds.start_ts[0]);
    json_put_time(json, "start_ts", timeline->span.start_ts);
    json_put_time(json, "end_ts", timeline->span.end_ts);
    json_put_int(json, "tracks", (int64_t)timeline->tracks.count);
    json_begin_object(json, "counts");
    for (TableId id = 0; id < TABLE_COUNT; id++)
        if (table_decls[id].help && trace_table(trace, id)->count > 0)
            json_put_int(json, table_decls[id].name, trace_table(trace, id)->count);
    json_end(json);
    bool has_slices = false;
    VEC_EACH(const TimelineTrack, track, timeline->tracks) has_slices |= strcmp(track->kind, "slices") == 0;
    AnalysisContext context = context_new(request->arena, trace);
    json_put_bool(json, "slices", has_slices);
    json_put_bool(json, "managed",
                  sample_choice_new(&context, NULL).taken == NONE && samples_chosen(&context, "managed").count > 0);
    events_write(&context, json);
    json_put_bool(json, "java", trace_is_java(trace));
    json_put_bool(json, "wakers", trace_has_wakers(trace));
    json_put_bool(json, "inlined", any_is_true(trace->location.inlined, trace->location.table.count));
    json_put_bool(json, "own", any_is_true(trace->stack.own, trace->stack.table.count));
    json_end(json);
    return STATUS_OK;
}
