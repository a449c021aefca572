/* A Start and a Stop with an activity id pair by that id, on any thread. Such activities can overlap freely, so each
 * goes under its parent if that is the innermost on its track, and otherwise on a free track of the thread that started
 * it. Without ids, they pair by name and nest on their thread. */
#include "analysis/activities.h"

#include "decode/clr_events.h"
#include "model/threads.h"

typedef struct {
    Pass *pass;
    Str category, track_name;
    Map open;                  /* slices by name and activity id */
    Map newest;                /* slices by activity id alone, for finding a parent */
    IndexVec plain_tracks;     /* by thread: 1 + its track for activities without ids, or 0 */
    VEC(IndexVec) free_tracks; /* by thread */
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

static void on_start(void *state, const Event *event) {
    const ActivityType *type = state;
    Activities *self = type->activities;
    SliceBuilder *slices = self->pass->slices;
    if (event->utid == NONE) return;
    Str id = activity_id(self->pass->trace, event);
    SliceLabel label = {self->category, type->name, slices_args(slices, NONE, event)};
    /* An id that is already open under this name is ambient, set by hand, and tells nothing apart. */
    if (!id || map_get(&self->open, type->name, id) != NONE) {
        slices_begin(slices, thread_track(self, event), event->ts, label);
        return;
    }
    uint32_t slice = slices_begin(slices, track_for(self, event), event->ts, label);
    *map_at(&self->open, type->name, id) = slice;
    *map_at(&self->newest, 0, id) = slice;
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
    if (slice == NONE) slice = slices_end(slices, thread_track(self, event), event->ts, type->name);
    if (slice == NONE) return;
    uint32_t *arguments = &self->pass->trace->slice.arg_set_id[slice];
    *arguments = slices_args(slices, *arguments, event);
}

/* The event's name without the ending that says which end it is. */
static Str activity_name(Trace *trace, uint32_t type) {
    static const char *const endings[] = {"/Start", "/Stop", "Start", "Stop", "Begin", "End"};
    Bytes name = strings_bytes(&trace->strings, trace->event_type.name[type]);
    for (size_t i = 0; name.size > 0 && i < COUNT_OF(endings); i++) {
        if (!text_ends_with((const char *)name.at, endings[i])) continue;
        name.size -= strlen(endings[i]);
        break;
    }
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
    if (!(pass->parts & PART_SLICES)) return;
    Activities *self = ARENA_NEW(pass->arena, Activities);
    *self = (Activities){pass, trace_intern(pass->trace, "activity"), trace_intern(pass->trace, "Activities"),
                         .open.arena = pass->arena, .newest.arena = pass->arena};
    pass_listen(pass, (Listener){self, activities_offer});
}
