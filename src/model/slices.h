/* Tracks and slices. Importers and analyses say when things begin and end; this pairs them, repairs what does not pair,
 * and works out nesting and self time for every format alike. */
#pragma once

#include "model/events.h"

/* Of the sums that clang's -ftime-trace draws as slices. */
#define CATEGORY_CLANG_TOTAL "clang_total"

typedef struct {
    uint64_t key; /* that its end will name */
    uint32_t slice;
} OpenSlice;

/* A begin or an end that waits to be put in time order. See edges.h. */
typedef struct {
    int64_t ts;
    uint32_t slice; /* that it begins; NONE for an end */
    Str name;
    uint32_t arg_set; /* of an end */
} Edge;

/* What a slice is, apart from its times. */
typedef struct {
    Str category, name;
    uint32_t arg_set;
} SliceLabel;

typedef enum { ASYNC_BEGIN, ASYNC_END, ASYNC_INSTANT } AsyncPhase;

/* See async.h. */
typedef struct {
    int64_t ts;
    uint64_t id;
    uint32_t upid;
    SliceLabel label;
    AsyncPhase phase;
    uint32_t utid; /* that wrote it, or NONE */
} AsyncEdge;

/* See flows.h. */
typedef struct {
    int64_t ts;
    uint64_t id;
    uint32_t slice, track; /* either may be NONE */
    uint8_t roles;
} FlowPoint;

typedef struct {
    VEC(OpenSlice) open; /* outermost first */
    size_t counted;      /* of those, how many are in `open_counts` */
    int64_t last_ts;     /* of any begin or end */
    bool is_loose;       /* its nesting follows from times, and not just from the order of begins and ends */
    VEC(Edge) edges;
    int64_t end_ts; /* the latest time of anything on it */
    bool steps_back, is_unordered, names_ends, is_async;
} TrackState;

/* How many slices the edges of an intact recording may cut. See cut_slices.h. */
typedef enum {
    CUT_SLICES_NONE, /* the format promises both ends of each */
    CUT_SLICES_FEW,  /* up to a tenth; more means that begins and ends do not pair */
    CUT_SLICES_ANY,  /* its providers are switched on and off one by one, and many write only one of the two events */
} CutSlices;

typedef struct {
    int64_t at_start, at_end;
    CutSlices normal;
} SourceCuts;

typedef struct {
    Arena *arena;
    Trace *trace;
    uint32_t source; /* that is being read, or NONE */
    VEC(TrackState) tracks;
    Map named_tracks;
    Map open_counts; /* by track and key, so that stray ends cost no search; filled only when one comes */
    VEC(AsyncEdge) async_edges;
    VEC(FlowPoint) flow_points;
    IndexVec endless;     /* slices */
    VEC(SourceCuts) cuts; /* by source */
} SliceBuilder;

void slices_init(SliceBuilder *builder, Arena *arena, Trace *trace);

/* A new track of a thread, or of the process if `utid` is NONE. */
uint32_t slices_new_track(SliceBuilder *builder, uint32_t upid, uint32_t utid, Str name);
/* Returns the track of this owner and name, and makes it if there is none. */
uint32_t slices_track(SliceBuilder *builder, uint32_t upid, uint32_t utid, Str name);

/* A new track for operations that a thread starts, and does not itself spend its time in. It is no `thread_track`. */
uint32_t slices_new_async_track(SliceBuilder *builder, uint32_t upid, uint32_t utid, Str name);

/* By track: whether it is a `thread_track`. */
const bool *tracks_of_threads(Arena *arena, const Trace *trace);

/* The track of a core's interrupts, which belongs to the idle process. */
uint32_t slices_core_track(SliceBuilder *builder, uint32_t idle_upid, uint16_t cpu);

/* A new track of readings. `utid` may be NONE. */
uint32_t slices_new_counter_track(SliceBuilder *builder, uint32_t upid, uint32_t utid, Str name);

/* The one with this process and name. */
uint32_t slices_counter_track(SliceBuilder *builder, uint32_t upid, Str name);
void slices_count(SliceBuilder *builder, uint32_t track, int64_t ts, double value);

/* The event's fields as a set of arguments, after those of `earlier`, which may be NONE. */
uint32_t slices_args(SliceBuilder *builder, uint32_t earlier, const Event *event);

/* Each of these returns the slice's row, which holds until slices_finish(). */
uint32_t slices_instant(SliceBuilder *builder, uint32_t track, int64_t ts, SliceLabel label);
uint32_t slices_complete(SliceBuilder *builder, uint32_t track, int64_t ts, int64_t dur, SliceLabel label);
/* One whose writer says that it never ended. */
uint32_t slices_endless(SliceBuilder *builder, uint32_t track, int64_t ts, SliceLabel label);
uint32_t slices_begin(SliceBuilder *builder, uint32_t track, int64_t ts, SliceLabel label);
/* Closes the innermost open slice of that name (of any, for STR_NULL), and repairs those inside it. With none, the end
 * is counted and NONE returned. */
uint32_t slices_end(SliceBuilder *builder, uint32_t track, int64_t ts, Str name);

/* These two begin and end a slice whose end is matched by a key, and not by its name. */
uint32_t slices_begin_keyed(SliceBuilder *builder, uint32_t track, int64_t ts, SliceLabel label, uint64_t key);
uint32_t slices_end_keyed(SliceBuilder *builder, uint32_t track, int64_t ts, uint64_t key);

/* Adds the arguments of a slice's end, which may be NONE, to those of its begin. */
static inline void slices_add_args(SliceBuilder *builder, uint32_t slice, uint32_t arg_set) {
    if (arg_set == NONE || slice == NONE) return;
    builder->trace->arg_set.earlier[arg_set] = builder->trace->slice.arg_set_id[slice];
    builder->trace->slice.arg_set_id[slice] = arg_set;
}

/* Opens again a slice that has its row. */
void slices_reopen(SliceBuilder *builder, uint32_t slice, uint64_t key);

/* Counts an end that can close nothing. */
void slices_stray_end(SliceBuilder *builder, uint32_t track, int64_t ts);

/* Ends a slice that is known by an id of its own, and leaves those inside it open. */
void slices_close(SliceBuilder *builder, uint32_t slice, int64_t ts);

/* Closes a slice whose own end is missing, and marks it as repaired. */
void slices_repair(SliceBuilder *builder, uint32_t slice, int64_t ts);

/* As slices_close(), for an end that is found after later events of its track. */
void slices_close_late(SliceBuilder *builder, uint32_t slice, int64_t ts);

/* The innermost open slice of a track, or NONE. */
uint32_t slices_innermost(SliceBuilder *builder, uint32_t track);

/* Closes what is open, puts the table in time order, and fills in `depth`, `parent_id` and `self_dur`. */
void slices_finish(SliceBuilder *builder);
