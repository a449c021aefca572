#include "model/nesting.h"

#include "base/sort.h"

/* A slice that overlaps others is tried on this many extra tracks before it gets a new one. */
enum { MOST_TRIED_TRACKS = 64 };

static inline bool slice_is_loose(const SliceBuilder *builder, uint32_t slice) {
    return builder->tracks.at[builder->trace->slice.track_id[slice]].is_loose;
}

/* Of loose slices that start together, the longer comes first. Returns whether that moves any. */
static bool ties_order(SliceBuilder *builder, uint32_t *order, uint32_t count, int64_t *shortness) {
    int64_t last = INT64_MIN;
    bool ordered = true;
    for (uint32_t i = 0; i < count; i++) {
        bool loose = slice_is_loose(builder, order[i]);
        shortness[order[i]] = loose ? -builder->trace->slice.dur[order[i]] : INT64_MIN;
        ordered &= !loose || shortness[order[i]] >= last;
        if (loose) last = shortness[order[i]];
    }
    if (!ordered) sort_indexes(builder->arena, shortness, order, count);
    return !ordered;
}

static void slices_sort(SliceBuilder *builder) {
    const SliceTable *slices = &builder->trace->slice;
    uint32_t count = slices->table.count, *order = ARENA_ARRAY(builder->arena, uint32_t, count);
    int64_t *shortness = ARENA_ARRAY(builder->arena, int64_t, count);
    bool moved = false;
    sort_order(builder->arena, sort_keys(slices->ts, count), order);
    for (uint32_t start = 0, end; start < count; start = end) {
        for (end = start; end < count && slices->ts[order[end]] == slices->ts[order[start]]; end++)
            moved |= order[end] != end;
        if (end - start > 1) moved |= ties_order(builder, order + start, end - start, shortness);
    }
    if (moved) trace_reorder(builder->trace, TABLE_SLICE, order);
}

/* Drops the slices that end before this one starts, and tells whether it lies wholly inside the rest. */
static bool track_fits(const SliceTable *slices, TrackState *track, uint32_t slice) {
    for (; track->open.count > 0; track->open.count--) {
        uint32_t outer = track->open.at[track->open.count - 1].slice;
        int64_t end_ts = slices->ts[outer] + slices->dur[outer];
        if (end_ts > slices->ts[slice]) return slices->ts[slice] + slices->dur[slice] <= end_ts;
    }
    return true;
}

/* The slice's own track if it fits there, or else one of that track's extra ones, which are tried in a ring. */
static uint32_t track_with_room(SliceBuilder *builder, Map *next_extra, uint32_t slice) {
    Trace *trace = builder->trace;
    uint32_t home = trace->slice.track_id[slice];
    if (track_fits(&trace->slice, &builder->tracks.at[home], slice)) return home;
    uint32_t first = map_get(next_extra, 0, home), track = first;
    for (unsigned tries = 0; track != NONE && tries < MOST_TRIED_TRACKS; tries++) {
        TrackState *state = &builder->tracks.at[track];
        if (track_fits(&trace->slice, state, slice) && state->open.count == 0)
            return *map_at(next_extra, 0, home) = track;
        if ((track = map_get(next_extra, 0, track)) == first) break;
    }
    track = slices_new_track(builder, trace->track.upid[home], trace->track.utid[home], trace->track.name[home]);
    trace->track.parent_id[track] = home;
    trace->track.cpu[track] = trace->track.cpu[home];
    uint32_t after = first == NONE ? track : map_get(next_extra, 0, first);
    *map_at(next_extra, 0, track) = after;
    if (first != NONE) *map_at(next_extra, 0, first) = track;
    return *map_at(next_extra, 0, home) = track;
}

void nesting_settle(SliceBuilder *builder) {
    SliceTable *slices = &builder->trace->slice;
    bool any_loose = false;
    for (size_t track = 0; track < builder->tracks.count; track++) any_loose |= builder->tracks.at[track].is_loose;
    if (any_loose || !sort_is_sorted(sort_keys(slices->ts, slices->table.count))) slices_sort(builder);
    Map next_extra = {.arena = builder->arena};
    for (uint32_t slice = 0; any_loose && slice < slices->table.count; slice++) {
        if (!slice_is_loose(builder, slice)) continue;
        uint32_t track = slices->track_id[slice] = track_with_room(builder, &next_extra, slice);
        TrackState *state = &builder->tracks.at[track];
        uint32_t parent = slices->parent_id[slice] = slices_innermost(builder, track);
        slices->depth[slice] = (uint32_t)state->open.count;
        slices->self_dur[slice] = slices->dur[slice];
        if (parent != NONE) slices->self_dur[parent] -= slices->dur[slice];
        *VEC_ADD(builder->arena, &state->open) = (OpenSlice){.slice = slice};
    }
}
