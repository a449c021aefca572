/* Slices from the Start and Stop events of EventSources and other providers that describe themselves. */
/* A Start and a Stop with an activity id pair by that id, on any thread. Such activities can overlap freely, so each
 * goes under its parent if that is the innermost on its track, and otherwise on a free track of the thread that started
 * it. Without ids, they pair by name and nest on their thread; a Stop that finds no Start there takes one that no Stop
 * on its own thread ever came for, as after an `await`. */
#include <ctype.h>

#include "base/lines.h"
#include "decode/clr/events.h"
#include "decode/pass/pass.h"
#include "model/cut_slices.h"
#include "model/threads.h"

enum { SEVERAL = INT32_MAX };

/* A Start without an id, in a list of those of its name on its track. */
typedef struct {
    uint32_t slice, earlier;
} Start;

/* A Stop that found nothing open on its own thread. */
typedef struct {
    int64_t ts;
    uint32_t track, arg_set;
    Str name;
    uint32_t start_count; /* that came before it */
    bool has_id;
} StrayStop;

typedef struct {
    Pass *pass;
    Str category, track_name;
    Map open;                  /* slices by name and activity id */
    Map newest;                /* slices by activity id alone, for finding a parent */
    IndexVec plain_tracks;     /* by thread: 1 + its track for activities without ids, or 0 */
    VEC(IndexVec) free_tracks; /* by thread */
    VEC(IndexVec) started;     /* by thread: its slices with ids, of which the last is the latest that is open */
    VEC(Start) starts;
    Map latest_starts; /* by name and track */
    Map only_slices;   /* by name and process: the one slice with an id, or SEVERAL */
    VEC(StrayStop) strays;
} Activities;

typedef struct {
    Activities *activities;
    Str name;
} ActivityType;

static Str activity_id(const Trace *trace, const Event *event) {
    return event->context == NONE ? STR_NULL : trace->event_context.activity_id[event->context];
}

static uint32_t thread_track(Activities *self, const Event *event) {
    Pass *pass = self->pass;
    uint32_t *track = VEC_AT(pass->arena, &self->plain_tracks, event->utid);
    if (*track == 0)
        *track =
            1 + slices_new_track(pass->slices, thread_process(pass->trace, event->utid), event->utid, self->track_name);
    return *track - 1;
}

static uint32_t track_for(Activities *self, const Event *event) {
    Pass *pass = self->pass;
    Trace *trace = pass->trace;
    uint32_t parent = map_get(&self->newest, 0, trace->event_context.related_activity_id[event->context]);
    if (parent != NONE && slices_innermost(pass->slices, trace->slice.track_id[parent]) == parent)
        return trace->slice.track_id[parent];
    IndexVec *free_tracks = VEC_AT(pass->arena, &self->free_tracks, event->utid);
    if (free_tracks->count > 0) return free_tracks->at[--free_tracks->count];
    return slices_new_track(pass->slices, thread_process(trace, event->utid), event->utid, self->track_name);
}

static void start_link(Activities *self, uint32_t start, uint32_t *latest) {
    self->starts.at[start].earlier = *latest;
    *latest = start;
}

/* The slice of the latest Start in a list that is still open, or NONE. Drops the later ones from the list. */
static uint32_t latest_open(const Activities *self, uint32_t *latest) {
    for (; *latest != NONE; *latest = self->starts.at[*latest].earlier)
        if (self->pass->trace->slice.dur[self->starts.at[*latest].slice] == NULL_INT)
            return self->starts.at[*latest].slice;
    return NONE;
}

static void slice_note_moved(Trace *trace, uint32_t slice) {
    uint32_t row = moved_slice_add(&trace->moved_slice);
    trace->moved_slice.slice_id[row] = slice;
}

/* The latest slice with an id that the thread started and that is still open, or NONE. */
static uint32_t latest_started(Activities *self, uint32_t utid) {
    IndexVec *started = VEC_AT(self->pass->arena, &self->started, utid);
    const int64_t *durs = self->pass->trace->slice.dur;
    while (started->count > 0 && durs[started->at[started->count - 1]] != NULL_INT) started->count--;
    return started->count > 0 ? started->at[started->count - 1] : NONE;
}

/* An activity has left its thread if that starts another of the same name which has no parent: the next request. */
static void moves_find_at_start(Activities *self, uint32_t slice, const Event *event) {
    Trace *trace = self->pass->trace;
    uint32_t latest = latest_started(self, event->utid);
    if (latest != NONE && trace->slice.name[latest] == trace->slice.name[slice] &&
        !trace->event_context.related_activity_id[event->context])
        slice_note_moved(trace, latest);
    *VEC_ADD(self->pass->arena, &self->started.at[event->utid]) = slice;
}

/* An activity has left its thread if it stops on another, or before one that its thread started later. If its thread
 * comes back to stop it, that later one has left too. */
static void moves_find_at_stop(Activities *self, uint32_t slice, const Event *event) {
    Trace *trace = self->pass->trace;
    uint32_t track = trace->slice.track_id[slice], utid = trace->track.utid[track], latest = latest_started(self, utid);
    bool is_overtaken = latest != NONE && latest > slice && trace->slice.track_id[latest] != track;
    if (event->utid != utid || is_overtaken) slice_note_moved(trace, slice);
    if (event->utid == utid && is_overtaken) slice_note_moved(trace, latest);
}

static void on_start(void *state, const Event *event) {
    const ActivityType *type = state;
    Activities *self = type->activities;
    SliceBuilder *slices = self->pass->slices;
    if (event->utid == NONE) return;
    Str id = activity_id(self->pass->trace, event);
    SliceLabel label = {self->category, type->name, slices_args(slices, NONE, event)};
    /* An id that is already open under this name is ambient, set by hand, and tells nothing apart. */
    if (!id || map_get(&self->open, type->name, id) != NONE) {
        uint32_t track = thread_track(self, event);
        *VEC_ADD(self->pass->arena, &self->starts) = (Start){slices_begin(slices, track, event->ts, label)};
        start_link(self, (uint32_t)self->starts.count - 1, map_at(&self->latest_starts, type->name, track));
        return;
    }
    uint32_t slice = slices_begin(slices, track_for(self, event), event->ts, label);
    *map_at(&self->open, type->name, id) = slice;
    *map_at(&self->newest, 0, id) = slice;
    uint32_t *only = map_at(&self->only_slices, type->name, thread_process(self->pass->trace, event->utid));
    *only = *only == NONE ? slice : SEVERAL;
    moves_find_at_start(self, slice, event);
}

/* NONE if no slice is open under the event's id. */
static uint32_t close_by_id(Activities *self, Str name, const Event *event) {
    Pass *pass = self->pass;
    Str id = activity_id(pass->trace, event);
    uint32_t slice = id ? map_get(&self->open, name, id) : NONE;
    if (slice == NONE) return NONE;
    uint32_t plain = event->utid < self->plain_tracks.count ? self->plain_tracks.at[event->utid] - 1 : NONE;
    uint32_t inner = plain == NONE ? NONE : slices_innermost(pass->slices, plain);
    if (inner != NONE && inner > slice && pass->trace->slice.name[inner] == name) return NONE;
    *map_at(&self->open, name, id) = NONE;
    moves_find_at_stop(self, slice, event);
    slices_close(pass->slices, slice, event->ts);
    uint32_t track = pass->trace->slice.track_id[slice];
    if (slices_innermost(pass->slices, track) == NONE) {
        IndexVec *free_tracks = VEC_AT(pass->arena, &self->free_tracks, pass->trace->track.utid[track]);
        *VEC_ADD(pass->arena, free_tracks) = track;
    }
    return slice;
}

static void on_stop(void *state, const Event *event) {
    const ActivityType *type = state;
    Activities *self = type->activities;
    SliceBuilder *slices = self->pass->slices;
    if (event->utid == NONE) return;
    uint32_t slice = close_by_id(self, type->name, event);
    if (slice == NONE) {
        uint32_t track = thread_track(self, event);
        if (latest_open(self, map_at(&self->latest_starts, type->name, track)) == NONE) {
            *VEC_ADD(self->pass->arena, &self->strays) = (StrayStop){event->ts,
                                                                     track,
                                                                     slices_args(slices, NONE, event),
                                                                     type->name,
                                                                     (uint32_t)self->starts.count,
                                                                     activity_id(self->pass->trace, event) != STR_NULL};
            return;
        }
        slice = slices_end(slices, track, event->ts, type->name);
    }
    uint32_t *arguments = &self->pass->trace->slice.arg_set_id[slice];
    *arguments = slices_args(slices, *arguments, event);
}

/* Where events were lost, a Start and a Stop that are left over may be of two activities. */
static void strays_settle(void *state) {
    Activities *self = state;
    SliceBuilder *slices = self->pass->slices;
    const Trace *trace = self->pass->trace;
    Map in_process = {self->pass->arena}; /* the lists of Starts, made anew by name and process */
    bool is_whole =
        trace->loss.table.count == 0 || trace->loss.source_id[trace->loss.table.count - 1] < self->pass->source;
    for (uint32_t i = 0, start = 0; i < self->strays.count; i++) {
        StrayStop stop = self->strays.at[i];
        for (; start < stop.start_count && is_whole; start++) {
            uint32_t slice = self->starts.at[start].slice;
            start_link(self, start,
                       map_at(&in_process, trace->slice.name[slice], trace->track.upid[trace->slice.track_id[slice]]));
        }
        uint32_t slice = latest_open(self, map_at(&in_process, stop.name, trace->track.upid[stop.track]));
        uint32_t only = map_get(&self->only_slices, stop.name, trace->track.upid[stop.track]);
        if (slice == NONE && is_whole && !stop.has_id && only < SEVERAL && trace->slice.dur[only] == NULL_INT &&
            trace->slice.ts[only] <= stop.ts)
            slice = only; /* as for ASP.NET Core's host, whose Stop has no id */
        if (slice == NONE) {
            slices_cuts(slices, self->pass->source)->at_start++;
            continue;
        }
        slices_close_late(slices, slice, stop.ts);
        slice_note_moved(self->pass->trace, slice);
        slices_add_args(slices, slice, stop.arg_set);
    }
}

/* The event's name without the word that says which end it is: its last, or its first, as in PerfView's StartTracing.
 */
static Str activity_name(Trace *trace, uint32_t type) {
    static const char *const endings[] = {"/Start", "/Stop", "Start", "Stop", "Begin", "End"};
    Bytes name = strings_bytes(&trace->strings, trace->event_type.name[type]);
    bool is_cut = false;
    for (size_t i = 0; !is_cut && i < COUNT_OF(endings); i++) is_cut = bytes_cut_suffix(&name, endings[i]);
    Bytes rest = name;
    if (!is_cut && (bytes_skip(&rest, "Start") || bytes_skip(&rest, "Stop")) && rest.size > 0 && isupper(rest.at[0]))
        name = rest;
    return name.size > 0 ? strings_add(&trace->strings, name) : trace->event_type.provider[type];
}

static void activities_offer(void *state, uint32_t type) {
    Activities *self = state;
    Trace *trace = self->pass->trace;
    uint32_t opcode = trace->event_type.opcode[type];
    if ((opcode != OPCODE_START && opcode != OPCODE_STOP) || !trace->event_type.name[type] ||
        trace->event_type.event_id[type] == NONE ||
        clr_is_provider(trace_text(trace, trace->event_type.provider[type])))
        return;
    ActivityType *activity = ARENA_NEW(self->pass->arena, ActivityType);
    *activity = (ActivityType){self, activity_name(trace, type)};
    pass_subscribe(self->pass, type, opcode == OPCODE_START ? on_start : on_stop, activity);
}

void activities_listen(Pass *pass) {
    if (!(pass->parts & PART(SLICES))) return;
    Activities *self = ARENA_NEW(pass->arena, Activities);
    *self = (Activities){pass,
                         trace_intern(pass->trace, "activity"),
                         trace_intern(pass->trace, "Activities"),
                         .open.arena = pass->arena,
                         .newest.arena = pass->arena,
                         .latest_starts.arena = pass->arena,
                         .only_slices.arena = pass->arena};
    pass_listen(pass, (Listener){self, activities_offer, strays_settle});
}
