/* The trace as the viewer draws it: tracks, each a stack of levels. It is made once, of the lanes that exports write,
 * and holds copies, so that tables may move when more of them are built. */
#pragma once

#include "export/subjects.h"
#include "server/json_writer.h"
#include "server/level.h"

typedef struct {
    const char *kind; /* how the page draws it, such as "slices" or "counter" */
    TableId table;    /* that its bars' rows are of */
    uint32_t upid, utid;
    Str name;
    VEC(Level) levels;
    size_t bar_count;
    bool has_repairs;
    int64_t running_dur; /* of a track of states */
    double least, most;  /* of a counter */
} TimelineTrack;

enum { ACTIVITY_STEPS = 512 };

typedef struct {
    const Trace *trace;
    Span span;
    VEC(TimelineTrack) tracks;
    Map homes;                         /* (table, the id of a track or thread) to one of those */
    uint32_t activity[ACTIVITY_STEPS]; /* about how many bars start in each step of the span */
    const uint32_t *critical_frames;   /* see critical_path_frames() */
} Timeline;

/* A bar. `track` is NONE for none. */
typedef struct {
    uint32_t track, depth, index;
} BarPlace;

#define NO_PLACE ((BarPlace){NONE})

/* Needs PARTS_ANALYSED. Only the trace's strings are added to. */
const Timeline *timeline_new(Arena *arena, Trace *trace);

static inline const Bar *timeline_bar(const Timeline *timeline, BarPlace place) {
    return &timeline->tracks.at[place.track].levels.at[place.depth].bars.at[place.index];
}

/* These may give NO_PLACE: what is out of scope is not drawn. */
BarPlace timeline_of_slice(const Timeline *timeline, uint32_t slice);
BarPlace timeline_of_task(const Timeline *timeline, uint32_t task);
BarPlace timeline_of_state(const Timeline *timeline, uint32_t utid, int64_t ts);

/* Writes where a bar is, its name and its times; `null` for NO_PLACE. */
void json_put_place(JsonWriter *json, const char *key, const Timeline *timeline, BarPlace place);
