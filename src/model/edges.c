#include "model/edges.h"

#include "base/sort.h"
#include "model/cut_slices.h"

/* How many edges of one time are tried in another order than the file's. */
enum { MOST_TIED = 64 };

static inline void track_see(TrackState *state, int64_t ts) {
    if (UNLIKELY(ts < state->last_ts)) {
        state->steps_back = state->is_loose = true;
        state->is_unordered |= state->edges.count > 0; /* an end that was set aside may have found its begin */
    }
    state->last_ts = ts; /* so that the builder takes it as it is */
    state->end_ts = MAX(state->end_ts, ts);
}

uint32_t edges_begin(SliceBuilder *builder, uint32_t track, int64_t ts, SliceLabel label) {
    TrackState *state = &builder->tracks.at[track];
    const SliceTable *slices = &builder->trace->slice;
    track_see(state, ts);
    state->is_unordered |= state->open.count > 0 && ts < slices->ts[state->open.at[state->open.count - 1].slice];
    if (LIKELY(!state->is_unordered)) return slices_begin(builder, track, ts, label);
    uint32_t slice = slices_complete(builder, track, ts, 0, label);
    *VEC_ADD(builder->arena, &state->edges) = (Edge){ts, slice, label.name};
    return slice;
}

void edges_end(SliceBuilder *builder, uint32_t track, int64_t ts, Str name, uint32_t arg_set) {
    TrackState *state = &builder->tracks.at[track];
    bool is_open = state->open.count > 0;
    state->names_ends |= name != STR_NULL;
    state->is_unordered |= ts < state->last_ts ||
                           (is_open ? name && state->open.at[state->open.count - 1].key != name : state->steps_back);
    track_see(state, ts);
    if (LIKELY(is_open && !state->is_unordered))
        slices_add_args(builder, slices_end(builder, track, ts, name), arg_set);
    else
        *VEC_ADD(builder->arena, &state->edges) = (Edge){ts, NONE, name, arg_set};
}

static void paired_close(SliceBuilder *builder, TrackState *state, size_t depth) {
    const SliceTable *slices = &builder->trace->slice;
    for (; state->open.count > depth; state->open.count--) {
        uint32_t slice = state->open.at[state->open.count - 1].slice;
        if (slices->dur[slice] != NULL_INT)
            *VEC_ADD(builder->arena, &state->edges) = (Edge){slices->ts[slice] + slices->dur[slice], NONE,
                                                             state->names_ends ? slices->name[slice] : STR_NULL, NONE};
    }
}

/* Turns the slices that were paired before a track became tangled back into edges, in their first order. A slice that
 * came with its length has no depth yet. */
static void paired_undo(SliceBuilder *builder, const bool *is_unordered) {
    const SliceTable *slices = &builder->trace->slice;
    for (uint32_t slice = 0; slice < slices->table.count; slice++) {
        if (!is_unordered[slices->track_id[slice]] || slices->depth[slice] == NONE) continue;
        TrackState *state = &builder->tracks.at[slices->track_id[slice]];
        paired_close(builder, state, slices->depth[slice]);
        *VEC_ADD(builder->arena, &state->open) = (OpenSlice){.slice = slice};
        *VEC_ADD(builder->arena, &state->edges) = (Edge){slices->ts[slice], slice, slices->name[slice]};
    }
}

/* Of the edges at one time, brings forward an end that names the innermost open slice, unless a begin that it could
 * belong to comes before it. */
static void tie_settle(const TrackState *state, Edge *edges, size_t count) {
    uint64_t innermost = state->open.at[state->open.count - 1].key;
    for (size_t i = 0; i < MIN(count, MOST_TIED) && edges[i].ts == edges[0].ts && edges[i].name; i++) {
        if (edges[i].name != innermost) continue;
        Edge found = edges[i];
        if (found.slice != NONE) return;
        memmove(edges + 1, edges, i * sizeof *edges);
        edges[0] = found;
        return;
    }
}

/* Slices that begin together may be in either order, so an end that names one of them leaves the others open. */
static uint32_t edge_close(SliceBuilder *builder, uint32_t track, Edge edge) {
    const TrackState *state = &builder->tracks.at[track];
    const SliceTable *slices = &builder->trace->slice;
    uint32_t innermost = slices_innermost(builder, track);
    for (size_t depth = state->open.count; edge.name && depth-- > 0 && state->open.count - depth <= MOST_TIED;) {
        uint32_t slice = state->open.at[depth].slice;
        if (slices->ts[slice] != slices->ts[innermost]) break;
        if (slices->name[slice] != edge.name || slices->dur[slice] != NULL_INT) continue;
        slices_close(builder, slice, edge.ts);
        return slice;
    }
    return slices_end(builder, track, edge.ts, edge.name);
}

/* `late` are the edges that were kept, and those after them came from paired_undo(). */
static void track_reorder(SliceBuilder *builder, uint32_t track, size_t late) {
    TrackState *state = &builder->tracks.at[track];
    paired_close(builder, state, 0);
    size_t count = state->edges.count;
    Edge *edges = arena_resize(builder->arena, NULL, count, sizeof *edges);
    for (size_t i = 0; i < count; i++) edges[i] = state->edges.at[(i + late) % count];
    arena_release(builder->arena, state->edges.at);
    sort_records_on(builder->arena, builder->trace->jobs, edges, count, sizeof *edges);
    state->last_ts = INT64_MIN;
    state->is_loose = true;
    for (size_t i = 0; i < count; i++) {
        if (state->open.count > 0) tie_settle(state, edges + i, count - i);
        if (edges[i].slice != NONE)
            slices_reopen(builder, edges[i].slice, edges[i].name);
        else
            slices_add_args(builder, edge_close(builder, track, edges[i]), edges[i].arg_set);
    }
    arena_release(builder->arena, edges);
}

void edges_finish(SliceBuilder *builder) {
    size_t *kept = ARENA_ARRAY(builder->arena, size_t, builder->tracks.count);
    bool any_unordered = false, *is_unordered = ARENA_ARRAY(builder->arena, bool, builder->tracks.count);
    for (uint32_t track = 0; track < builder->tracks.count; track++) {
        TrackState *state = &builder->tracks.at[track];
        any_unordered |= is_unordered[track] = state->is_unordered |= state->steps_back && state->open.count > 0;
        kept[track] = state->edges.count;
        if (state->is_unordered) state->open.count = 0;
        if (!state->is_unordered && kept[track] > 0) /* ends that came while nothing was open */
            slices_cuts(builder, builder->trace->track.source[track])->at_start += (int64_t)kept[track];
    }
    if (any_unordered) paired_undo(builder, is_unordered);
    for (uint32_t track = 0; track < builder->tracks.count; track++)
        if (builder->tracks.at[track].is_unordered) track_reorder(builder, track, kept[track]);
}
