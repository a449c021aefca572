/* Reads back the lanes of Weft's own Chrome and Perfetto exports. Those formats have only slices, so frames, tasks,
 * thread states and the like are drawn as slices. Each lane has a mark, a JSON object that says whose it is and which
 * table it shows; by that its pieces become rows of that table again. export/timeline.c writes the marks. */
#pragma once

#include "decode/chrome/exported_samples.h"

/* The name of a Chrome metadata event whose arguments are a mark. A Perfetto track's description is this and the mark.
 */
#define EXPORTED_LANE_MARK "weft_lane"

/* The first argument of a slice that was repaired. */
#define EXPORTED_REPAIRED "weft.repaired"

typedef struct ExportedLanes ExportedLanes;

typedef struct {
    ExportedLanes *all;
    TableId table;
    uint32_t upid, utid; /* the latter may be NONE */
    Str name;
    ExportedSamples *samples; /* NULL unless it is a lane of those */
    bool is_async;
    uint32_t open;    /* the row that has not ended yet, or for samples the stack; NONE for none */
    int64_t open_ts;  /* since when */
    bool is_endless;  /* that row's end was not recorded */
    int64_t idle_dur; /* of its core after that row, or NULL_INT */
} ExportedLane;

/* `args_type` is that of the pieces' arguments. */
ExportedLanes *exported_lanes_new(Pass *pass, uint32_t args_type);

/* NULL if the mark is not understood; the lane is then an ordinary one. All marks come before the first piece. If
 * `utid` is NONE, the mark tells the thread. */
ExportedLane *exported_lane_new(ExportedLanes *all, uint32_t upid, uint32_t utid, Bytes mark);

/* A new track for a lane of slices or of readings, which the importer fills in its usual way. */
uint32_t exported_lane_track(const ExportedLane *lane);

static inline bool exported_lane_is_track(const ExportedLane *lane) {
    return lane->table == TABLE_SLICE || lane->table == TABLE_COUNTER;
}

/* The pieces of any other lane, in time order. */
void exported_piece_begin(ExportedLane *lane, int64_t ts, Str name, Bytes args);
void exported_piece_end(ExportedLane *lane, int64_t ts);

/* Sets the module of the sampled frames of this name from here on. An empty one means none. */
void exported_module_set(ExportedLane *lane, Str function, Bytes module);

/* A thread's state that is on no lane, as Perfetto's JSON has it. */
void exported_state_add(ExportedLanes *all, uint32_t utid, Span span, Str name, Bytes args);

/* Gives processes and threads their own ids and names again. Returns the time that the export covers. */
Span exported_lanes_finish(ExportedLanes *all);
