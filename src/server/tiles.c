/* The list of tracks, and a window of some of them at about one item a pixel. */
#include "analysis/labels.h"
#include "analysis/value_text.h"
#include "server/viewer.h"

enum { MOST_WIDTH = 8192, MOST_LEVELS = 1024, MOST_LOSSES = 5000 };

/* Narrower bars could not be told apart or pointed at, and cost four times as much to send and to draw. */
enum { GRAIN_PIXELS = 4 };

static void owners_write(const Timeline *timeline, JsonWriter *json) {
    Arena *arena = json->text->arena;
    const Trace *trace = timeline->trace;
    bool *has_process = ARENA_ARRAY(arena, bool, trace->process.table.count),
         *has_thread = ARENA_ARRAY(arena, bool, trace->thread.table.count);
    for (size_t i = 0; i < timeline->tracks.count; i++) {
        if (timeline->tracks.at[i].upid != NONE) has_process[timeline->tracks.at[i].upid] = true;
        if (timeline->tracks.at[i].utid != NONE) has_thread[timeline->tracks.at[i].utid] = true;
    }
    json_begin_object(json, "processes");
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++)
        if (has_process[upid]) json_put_text(json, text_format(arena, "%u", upid), process_label(arena, trace, upid));
    json_end(json);
    json_begin_object(json, "threads");
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++) {
        if (!has_thread[utid]) continue;
        bool is_main = strcmp(trace_text(trace, trace->thread.role[utid]), "main") == 0 ||
                       (trace->thread.tid[utid] != NULL_INT &&
                        trace->thread.tid[utid] == trace->process.pid[trace->thread.upid[utid]]);
        Text tid = {.arena = arena};
        value_write_number(&tid, thread_tid(trace, utid));
        json_begin_object(json, text_format(arena, "%u", utid));
        json_put_bool(json, "main", is_main);
        json_put_text(json, "tid", text_string(&tid));
        json_put_text(json, "name", trace_text(trace, thread_title(trace, utid)));
        json_end(json);
    }
    json_end(json);
}

static void track_write(const Trace *trace, const TimelineTrack *track, JsonWriter *json) {
    json_begin_object(json, NULL);
    json_put_text(json, "kind", track->kind);
    json_put_int(json, "upid", (int32_t)track->upid);
    json_put_int(json, "utid", (int32_t)track->utid);
    json_put_int(json, "depth", (int64_t)track->levels.count);
    json_put_int(json, "bars", (int64_t)track->bar_count);
    json_put_int(json, "running", MIN(track->running_dur, 1LL << 53));
    json_put_value(json, "least", value_real(track->least));
    json_put_value(json, "most", value_real(track->most));
    json_put_text(json, "name", trace_text(trace, track->name));
    json_end(json);
}

Status route_tracks(Request *request, UNUSED Error *error) {
    const Timeline *timeline = viewer_timeline(request);
    const LossTable *losses = &timeline->trace->loss;
    JsonWriter *json = &request->json;
    json_begin_object(json, NULL);
    json_begin_array(json, "tracks");
    VEC_EACH(const TimelineTrack, track, timeline->tracks) track_write(timeline->trace, track, json);
    json_end(json);
    json_begin_array(json, "activity");
    for (size_t i = 0; i < ACTIVITY_STEPS; i++) json_put_int(json, NULL, timeline->activity[i]);
    json_end(json);
    json_begin_array(json, "losses");
    for (uint32_t row = 0; row < MIN(losses->table.count, (uint32_t)MOST_LOSSES); row++) {
        json_begin_object(json, NULL);
        json_put_time(json, "ts", losses->ts[row]);
        json_put_time(json, "dur", int_or(losses->dur[row], 0));
        json_end(json);
    }
    json_end(json);
    owners_write(timeline, json);
    json_end(json);
    return STATUS_OK;
}

/* The low bits of `name`, with how much of its time a bundle fills, in eighths less one; the rest is an index into the
 * reply's names. */
enum { IS_SEVERAL = 1, IS_REPAIRED = 2, IS_CRITICAL = 4, BUSY_SHIFT = 3, MOST_BUSY = 7, FLAG_BITS = 6 };

/* Its edges are in pixels from the window's start. `value` is a counter's reading, or else a length. */
typedef struct {
    float left, right, value;
    uint32_t index, name;
} Item;

typedef struct {
    const Timeline *timeline;
    Span window;
    double width, pixels_per_ns;
    Map name_indexes;
    IndexVec names;
    Text *reply;
} Tiler;

static float pixel_of(const Tiler *tiler, int64_t ts) {
    double pixel = (double)(ts - tiler->window.start_ts) * tiler->pixels_per_ns;
    return (float)MIN(MAX(pixel, -4 * tiler->width), 5 * tiler->width);
}

static void item_add(Tiler *tiler, const TimelineTrack *track, const Level *level, Bundle bundle) {
    Arena *arena = tiler->name_indexes.arena;
    bool is_several = bundle_is_several(&bundle);
    uint32_t *name = map_at(&tiler->name_indexes, 0, bundle.name), flags = is_several;
    if (*name == NONE) *name = (uint32_t)tiler->names.count, *VEC_ADD(arena, &tiler->names) = bundle.name;
    if (track->has_repairs && !is_several &&
        tiler->timeline->trace->slice.repaired[level->bars.at[bundle.heaviest].row])
        flags |= IS_REPAIRED;
    if (!is_several && track->table == TABLE_TASK &&
        tiler->timeline->critical_frames[level->bars.at[bundle.heaviest].row] != NONE)
        flags |= IS_CRITICAL;
    if (is_several)
        flags |= (uint32_t)MIN((MOST_BUSY + 1) * bundle.busy_ns / (float)(MAX(bundle.end_ts - bundle.ts, 1)), MOST_BUSY)
                 << BUSY_SHIFT;
    Item item = {pixel_of(tiler, bundle.ts), pixel_of(tiler, bundle.end_ts),
                 level->is_counter || is_several ? bundle.weight : (float)(bundle.end_ts - bundle.ts), bundle.heaviest,
                 *name << FLAG_BITS | flags};
    memcpy(tiler->reply->at + tiler->reply->size, &item, sizeof item);
    tiler->reply->size += sizeof item;
}

/* The reply has for each level the number of its items and then those, and last their names as a JSON array. */
Status route_tiles(Request *request, Error *error) {
    const Timeline *timeline = viewer_timeline(request);
    int64_t width = request_int(request, "width", 1, MOST_WIDTH);
    Span window = request_window(request);
    Tiler tiler = {timeline, window, (double)width, (double)width / (double)span_dur(window), {request->arena}};
    Text *text = tiler.reply = &request->reply;
    BundleVec found = {0};
    size_t level_count = 0;
    for (const char *list = request_text(request, "levels"); list && *list;) {
        if (level_count++ == MOST_LEVELS)
            return error_set(error, STATUS_USAGE, "ask for at most %d levels", MOST_LEVELS);
        const TimelineTrack *track =
            &timeline->tracks.at[request_list_take(&list, (int64_t)timeline->tracks.count - 1)];
        const Level *level = &track->levels.at[request_list_take(&list, (int64_t)track->levels.count - 1)];
        found.count = 0;
        level_reduce(level, tiler.window,
                     MAX(span_dur(tiler.window) / MAX(level->is_counter ? width : width / GRAIN_PIXELS, 1), 1),
                     request->arena, &found);
        text_add_bytes(text, (Bytes){(const uint8_t *)&(uint32_t){(uint32_t)found.count}, sizeof(uint32_t)});
        text_reserve(text, found.count * sizeof(Item));
        for (size_t i = 0; i < found.count; i++) item_add(&tiler, track, level, found.at[i]);
    }
    json_begin_array(&request->json, NULL);
    for (size_t i = 0; i < tiler.names.count; i++)
        json_put_text(&request->json, NULL, trace_text(timeline->trace, tiler.names.at[i]));
    json_end(&request->json);
    request->reply_type = "application/octet-stream";
    return STATUS_OK;
}
