/* Finds bars by name, or by their times. */
#include "model/clock.h"
#include "server/viewer.h"

/* Bars are in order of time, and then of place. */
typedef struct {
    int64_t ts;
    BarPlace place;
} Hit;

static bool hit_precedes(Hit a, Hit b) {
    if (a.ts != b.ts) return a.ts < b.ts;
    if (a.place.track != b.place.track) return a.place.track < b.place.track;
    return a.place.depth != b.place.depth ? a.place.depth < b.place.depth : a.place.index < b.place.index;
}

typedef struct {
    Hit from, first, last, before, after;
    int64_t count, count_before, count_after; /* the rest, if any, is `from` itself */
} Search;

static void hit_take(Search *search, Hit hit) {
    if (search->count++ == 0) search->first = search->last = hit;
    if (hit_precedes(hit, search->first)) search->first = hit;
    if (hit_precedes(search->last, hit)) search->last = hit;
    if (hit_precedes(hit, search->from) && (search->count_before++ == 0 || hit_precedes(search->before, hit)))
        search->before = hit;
    if (hit_precedes(search->from, hit) && (search->count_after++ == 0 || hit_precedes(hit, search->after)))
        search->after = hit;
}

/* `skipped` has a hexadecimal digit for each four tracks, the first in its lowest bit. It may be short, or NULL. */
static bool *tracks_skipped(const Request *request, size_t count) {
    static const char digits[] = "0123456789abcdef";
    const char *text = request_text(request, "skipped");
    if (text && text[strspn(text, digits)]) guard_raise(STATUS_USAGE, "`skipped` must be hexadecimal digits");
    bool *skipped = ARENA_ARRAY(request->arena, bool, count);
    for (size_t track = 0; text && track < count && text[track / 4]; track++)
        skipped[track] = (strchr(digits, text[track / 4]) - digits) >> track % 4 & 1;
    return skipped;
}

/* From `place`, or else the time `start`; with `back`, the one before. It wraps around. */
Status route_search(Request *request, Error *error) {
    enum { UNKNOWN, MATCHES, DIFFERS };
    const Timeline *timeline = viewer_timeline(request);
    const char *wanted = request_text(request, "text");
    if (!wanted || !*wanted) return error_set(error, STATUS_USAGE, "`text` must be part of a name");
    Search search = {.first.place = NO_PLACE, .last.place = NO_PLACE};
    search.from.place = request_text(request, "place") ? request_place(request, timeline) : NO_PLACE;
    search.from.ts = search.from.place.track != NONE ? timeline_bar(timeline, search.from.place)->ts
                                                     : request_int(request, "start", -TS_LIMIT, TS_LIMIT) - 1;
    uint8_t *answers = ARENA_ARRAY(request->arena, uint8_t, strings_count(&timeline->trace->strings));
    const bool *skipped = tracks_skipped(request, timeline->tracks.count);
    for (uint32_t track = 0; track < timeline->tracks.count; track++)
        for (uint32_t depth = 0; !skipped[track] && depth < timeline->tracks.at[track].levels.count; depth++) {
            const Level *level = &timeline->tracks.at[track].levels.at[depth];
            for (uint32_t i = 0; i < level->bars.count && !level->is_counter; i++) {
                Str name = level->bars.at[i].name;
                if (answers[name] == UNKNOWN)
                    answers[name] = caseless_contains(trace_text(timeline->trace, name), wanted) ? MATCHES : DIFFERS;
                if (answers[name] == MATCHES) hit_take(&search, (Hit){level->bars.at[i].ts, {track, depth, i}});
            }
        }
    bool goes_back = request_text(request, "back");
    Hit hit = goes_back            ? (search.count_before ? search.before : search.last)
              : search.count_after ? search.after
                                   : search.first;
    int64_t number = goes_back            ? (search.count_before ? search.count_before : search.count)
                     : search.count_after ? search.count - search.count_after + 1
                                          : 1;
    JsonWriter *json = &request->json;
    json_begin_object(json, NULL);
    json_put_int(json, "count", search.count);
    json_put_int(json, "number", number);
    json_put_int(json, "from_number",
                 search.count > search.count_before + search.count_after ? search.count_before + 1 : 0);
    json_put_place(json, "place", timeline, hit.place);
    json_end(json);
    return STATUS_OK;
}

/* The bar that best stands for a row with that `ts` and `dur`, and perhaps `utid`: one that starts then. A frame or a
 * collection comes before what lies in it, and anything before a state or a sampled frame. */
Status route_locate(Request *request, UNUSED Error *error) {
    const Timeline *timeline = viewer_timeline(request);
    int64_t ts = request_int(request, "ts", -TS_LIMIT, TS_LIMIT), dur = request_int(request, "dur", 0, INT64_MAX),
            utid = request_text(request, "utid") ? request_int(request, "utid", 0, NONE - 1) : -1;
    if (request_text(request, "gc_id")) {
        const GcPauseTable *pauses = &timeline->trace->gc_pause;
        int64_t id = request_int(request, "gc_id", 0, NONE - 1), longest = -1;
        for (uint32_t row = 0; row < pauses->table.count; row++)
            if (pauses->gc_id[row] == id && pauses->dur[row] > longest)
                ts = pauses->ts[row], dur = longest = pauses->dur[row];
    }
    BarPlace best = NO_PLACE;
    int best_score = 0;
    for (uint32_t index = 0; index < timeline->tracks.count; index++) {
        const TimelineTrack *track = &timeline->tracks.at[index];
        for (uint32_t depth = 0; depth < track->levels.count && track->table != TABLE_COUNTER; depth++) {
            const Level *level = &track->levels.at[depth];
            for (uint32_t i = level_find(level, ts); i < level->bars.count && level->bars.at[i].ts == ts; i++) {
                int score = 8 * (level->bars.at[i].end_ts - ts == dur) + 4 * (track->utid == utid) +
                            (track->table == TABLE_FRAME                                         ? 3
                             : track->table == TABLE_STACK || track->table == TABLE_THREAD_STATE ? 1
                                                                                                 : 2);
                if (score > best_score) best = (BarPlace){index, depth, i}, best_score = score;
            }
        }
    }
    json_put_place(&request->json, NULL, timeline, best);
    return STATUS_OK;
}
