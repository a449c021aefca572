/* The list of tracks, and a window of some of them at about one item a pixel. */
#include <inttypes.h>

#include "analysis/value_text.h"
#include "server/viewer.h"

enum { MOST_WIDTH = 8192, MOST_LEVELS = 1024, MOST_LOSSES = 5000 };

/* Narrower bars could not be told apart or pointed at, and cost four times as much to send and to draw. */
enum { GRAIN_PIXELS = 4 };

static void owners_write(const Timeline *timeline, Text *text) {
    const Trace *trace = timeline->trace;
    bool *has_process = ARENA_ARRAY(text->arena, bool, trace->process.table.count),
         *has_thread = ARENA_ARRAY(text->arena, bool, trace->thread.table.count);
    for (size_t i = 0; i < timeline->tracks.count; i++) {
        if (timeline->tracks.at[i].upid != NONE) has_process[timeline->tracks.at[i].upid] = true;
        if (timeline->tracks.at[i].utid != NONE) has_thread[timeline->tracks.at[i].utid] = true;
    }
    text_add(text, "\"processes\":{");
    for (uint32_t upid = 0, count = 0; upid < trace->process.table.count; upid++) {
        if (!has_process[upid]) continue;
        text_addf(text, "%s\"%u\":", count++ ? "," : "", upid);
        text_add_json(text, bytes_of(process_label(text->arena, trace, upid)));
    }
    text_add(text, "},\"threads\":{");
    for (uint32_t utid = 0, count = 0; utid < trace->thread.table.count; utid++) {
        if (!has_thread[utid]) continue;
        bool is_main = strcmp(trace_text(trace, trace->thread.role[utid]), "main") == 0 ||
                       (trace->thread.tid[utid] != NULL_INT &&
                        trace->thread.tid[utid] == trace->process.pid[trace->thread.upid[utid]]);
        text_addf(text, "%s\"%u\":{\"main\":%s,\"tid\":\"", count++ ? "," : "", utid, is_main ? "true" : "false");
        value_write_number(text, thread_tid(trace, utid));
        text_add(text, "\",\"name\":");
        text_add_json(text, bytes_of(trace_text(trace, thread_title(trace, utid))));
        text_add_char(text, '}');
    }
    text_add_char(text, '}');
}

Status route_tracks(Request *request, Error *error) {
    (void)error;
    const Timeline *timeline = viewer_timeline(request);
    const LossTable *losses = &timeline->trace->loss;
    Text *text = &request->reply;
    text_add(text, "{\"tracks\":[");
    for (size_t i = 0; i < timeline->tracks.count; i++) {
        const TimelineTrack *track = &timeline->tracks.at[i];
        text_addf(text,
                  "%s{\"kind\":\"%s\",\"upid\":%d,\"utid\":%d,\"depth\":%zu,\"bars\":%zu,\"running\":%" PRId64
                  ",\"least\":%.9g,\"most\":%.9g,\"name\":",
                  i ? "," : "", track->kind, (int32_t)track->upid, (int32_t)track->utid, track->levels.count,
                  track->bar_count, track->running_dur, track->least, track->most);
        text_add_json(text, bytes_of(trace_text(timeline->trace, track->name)));
        text_add_char(text, '}');
    }
    text_add(text, "],\"activity\":[");
    for (size_t i = 0; i < ACTIVITY_STEPS; i++) text_addf(text, "%s%u", i ? "," : "", timeline->activity[i]);
    text_add(text, "],\"losses\":[");
    for (uint32_t row = 0; row < MIN(losses->table.count, (uint32_t)MOST_LOSSES); row++)
        text_addf(text, "%s{\"ts\":\"%" PRId64 "\",\"dur\":\"%" PRId64 "\"}", row ? "," : "", losses->ts[row],
                  int_or(losses->dur[row], 0));
    text_add(text, "],");
    owners_write(timeline, text);
    text_add_char(text, '}');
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
    text_add_char(text, '[');
    for (size_t i = 0; i < tiler.names.count; i++) {
        text_add(text, i ? "," : "");
        text_add_json(text, bytes_of(trace_text(timeline->trace, tiler.names.at[i])));
    }
    text_add_char(text, ']');
    request->reply_type = "application/octet-stream";
    return STATUS_OK;
}
