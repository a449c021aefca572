/* What the Chrome and Perfetto formats both show: lanes, counter tracks, and arrows between pieces. */
#pragma once

#include "base/sort.h"
#include "export/counter_tracks.h"
#include "export/ids.h"
#include "export/lanes.h"

/* An arrow's number is its place here. */
typedef struct {
    IndexVec from, to; /* rows of one table */
    Groups leaving, reaching;
} Arrows;

typedef struct {
    LaneVec lanes;
    CounterTrackVec counter_tracks;
    Arrows flows, dependencies;
    Ids ids;
    Walker *walker;
    Groups task_runs; /* by task */
    const bool *is_thread_track;
    const uint32_t *next_sched_slices_plus_1; /* by row of `sched`: the next on its core */
    int64_t origin_ts;                        /* to take off every time */
} ExportTimeline;

/* Takes all that it has a place for, and makes lanes of all but `exported_otherwise`. Times are moved to start at 0 if
 * any would be negative or past `most_ts`. */
ExportTimeline export_timeline_new(Export *export, Subjects exported_otherwise, int64_t most_ts);

/* Calls `visit` for each arrow that reaches or leaves the piece, with a number above 0. */
void timeline_arrows(const ExportTimeline *timeline, const Lane *lane, const Piece *piece,
                     void (*visit)(void *self, uint64_t number, bool leaves), void *self);

const char *timeline_process_name(const Export *export, uint32_t upid);
