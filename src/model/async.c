#include "model/async.h"

#include "base/sort.h"
#include "model/cut_slices.h"
#include "model/threads.h"

enum { MOST_SEARCHED = 1024 };

typedef struct {
    SliceBuilder *builder;
    Map tracks;         /* by process and id, while anything of it is open */
    Map last_upids;     /* by source and id */
    Map free_tracks;    /* by name, process and thread: the first of a list */
    IndexVec next_free; /* by track */
} Operations;

static uint32_t track_take(Operations *self, uint32_t upid, uint32_t utid, Str name) {
    if (thread_process(self->builder->trace, utid) != upid) utid = NONE;
    uint32_t *first = map_at(&self->free_tracks, name, pair_key(upid, utid)), track = *first;
    if (track == NONE) return slices_new_async_track(self->builder, upid, utid, name);
    *first = self->next_free.at[track];
    return track;
}

static void track_give_back(Operations *self, uint32_t track) {
    const TrackTable *tracks = &self->builder->trace->track;
    uint32_t *first =
        map_at(&self->free_tracks, tracks->name[track], pair_key(tracks->upid[track], tracks->utid[track]));
    *VEC_AT(self->builder->arena, &self->next_free, track) = *first;
    *first = track;
}

static uint32_t open_slice_named(SliceBuilder *builder, uint32_t track, Str name) {
    const TrackState *state = &builder->tracks.at[track];
    for (size_t depth = state->open.count; depth-- > 0 && state->open.count - depth <= MOST_SEARCHED;) {
        OpenSlice open = state->open.at[depth];
        if ((!name || open.key == name) && builder->trace->slice.dur[open.slice] == NULL_INT) return open.slice;
    }
    return NONE;
}

static void edge_take(Operations *self, const AsyncEdge *edge) {
    SliceBuilder *builder = self->builder;
    uint32_t upid = edge->upid, source = builder->trace->process.source_id[upid],
             *last_upid = map_at(&self->last_upids, source, edge->id);
    if (edge->phase == ASYNC_BEGIN)
        *last_upid = upid;
    else if (map_get(&self->tracks, upid, edge->id) == NONE && map_get(&self->tracks, *last_upid, edge->id) != NONE)
        upid = *last_upid;
    uint32_t *track = map_at(&self->tracks, upid, edge->id), slice = NONE;
    if (edge->phase != ASYNC_END) {
        if (*track == NONE) *track = track_take(self, upid, edge->utid, edge->label.name);
        slice = slices_begin(builder, *track, edge->ts, edge->label);
    } else if (*track != NONE) {
        slices_add_args(builder, slice = open_slice_named(builder, *track, edge->label.name), edge->label.arg_set);
    }
    if (slice == NONE) slices_cuts(builder, source)->at_start++;
    if (slice == NONE || edge->phase == ASYNC_BEGIN) return;
    slices_close(builder, slice, edge->ts);
    if (slices_innermost(builder, *track) != NONE) return;
    track_give_back(self, *track);
    *track = NONE;
}

void async_finish(SliceBuilder *builder) {
    Arena *scratch = arena_new(builder->arena);
    Operations self = {builder, {scratch}, {scratch}, {scratch}};
    sort_records(scratch, builder->async_edges.at, builder->async_edges.count, sizeof(AsyncEdge));
    for (size_t i = 0; i < builder->async_edges.count; i++) edge_take(&self, &builder->async_edges.at[i]);
    arena_release(builder->arena, builder->async_edges.at);
    arena_free(scratch);
}
