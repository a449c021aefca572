#include "model/nesting.h"

#include "base/pipeline.h"
#include "base/sort.h"
#include "model/flows.h"
#include "model/nesting_parts.h"

/* A slice that overlaps others is tried on this many extra tracks before it gets a new one. */
enum { MOST_TRIED_TRACKS = 64 };

static inline bool slice_is_loose(const SliceBuilder *builder, uint32_t slice) {
    return builder->tracks.at[builder->trace->slice.track_id[slice]].is_loose;
}

/* Of loose slices that start together, the longer comes first. Returns whether that moves any. */
static bool ties_order(const SliceBuilder *builder, Worker *worker, uint32_t *order, uint32_t count) {
    int64_t last = INT64_MIN;
    bool ordered = true;
    IntVec *keyed = worker->state;
    VEC_RESERVE(worker->arena, keyed, 2 * (size_t)count);
    struct Tie {
        int64_t shortness, slice;
    } *ties = (struct Tie *)keyed->at;
    for (uint32_t i = 0; i < count; i++) {
        bool loose = slice_is_loose(builder, order[i]);
        ties[i] = (struct Tie){loose ? -builder->trace->slice.dur[order[i]] : INT64_MIN, order[i]};
        ordered &= !loose || ties[i].shortness >= last;
        if (loose) last = ties[i].shortness;
    }
    if (ordered) return false;
    sort_records(worker->arena, ties, count, sizeof *ties);
    for (uint32_t i = 0; i < count; i++) order[i] = (uint32_t)ties[i].slice;
    return true;
}

enum { UNIT_ROWS = 1 << 16 };

typedef struct {
    const SliceBuilder *builder;
    uint32_t *order;
    bool *has_moved; /* by unit */
} TieSort;

/* Takes the ties that start in a unit. */
static void unit_order(const void *context, Worker *worker, size_t unit) {
    const TieSort *sort = context;
    const int64_t *ts = sort->builder->trace->slice.ts;
    size_t count = sort->builder->trace->slice.table.count, start = unit * UNIT_ROWS,
           limit = MIN(start + UNIT_ROWS, count);
    while (start > 0 && start < limit && ts[start] == ts[start - 1]) start++;
    bool moved = false;
    for (size_t end; start < limit; start = end) {
        for (end = start + 1; end < count && ts[end] == ts[start];) end++;
        if (end - start > 1) moved |= ties_order(sort->builder, worker, sort->order + start, (uint32_t)(end - start));
    }
    sort->has_moved[unit] = moved;
}

static uint64_t column_bit(const char *name) {
    return (uint64_t)1 << table_find_column(&table_decls[TABLE_SLICE], name);
}

/* If all tracks are loose, what follows from nesting need not be moved. */
static void slices_sort(SliceBuilder *builder, bool all_loose) {
    Trace *trace = builder->trace;
    uint32_t count = trace->slice.table.count, *order = arena_resize(builder->arena, NULL, count, sizeof *order);
    bool moved = !sort_is_sorted(sort_keys(trace->slice.ts, count));
    sort_order_on(builder->arena, trace->jobs, sort_keys(trace->slice.ts, count), order);
    if (moved)
        table_reorder(&trace->slice.table, trace->jobs, order, ~column_bit("ts")); /* so that ties lie together */
    size_t units = ((size_t)count + UNIT_ROWS - 1) / UNIT_ROWS;
    TieSort sort = {builder, order, ARENA_ARRAY(builder->arena, bool, units)};
    pipeline_run(builder->arena, &(Pipeline){units, trace->jobs, sizeof(IntVec), &sort, unit_order});
    for (size_t unit = 0; unit < units; unit++) moved |= sort.has_moved[unit];
    uint64_t derived = column_bit("self_dur") | column_bit("depth") | column_bit("parent_id");
    if (moved) trace_reorder(trace, TABLE_SLICE, order, column_bit("ts") | (all_loose ? derived : 0));
    if (moved) flows_follow_slices(builder, order);
    arena_release(builder->arena, order);
}

/* Drops the slices that end before this one starts, and tells whether it lies wholly inside the rest. Here the key of
 * an open slice is its end. */
static inline bool track_fits(const SliceTable *slices, TrackState *track, uint32_t slice) {
    int64_t ts = slices->ts[slice];
    size_t depth = track->open.count;
    while (depth > 0 && (int64_t)track->open.at[depth - 1].key <= ts) depth--;
    track->open.count = depth;
    return depth == 0 || ts + slices->dur[slice] <= (int64_t)track->open.at[depth - 1].key;
}

/* The extra tracks of the slice's own are tried in a ring. */
static uint32_t extra_track_with_room(SliceBuilder *builder, Map *next_extra, uint32_t slice) {
    Trace *trace = builder->trace;
    uint32_t home = trace->slice.track_id[slice];
    uint32_t first = map_get(next_extra, 0, home), track = first;
    for (unsigned tries = 0; track != NONE && tries < MOST_TRIED_TRACKS; tries++) {
        TrackState *state = &builder->tracks.at[track];
        if (track_fits(&trace->slice, state, slice) && state->open.count == 0)
            return *map_at(next_extra, 0, home) = track;
        if ((track = map_get(next_extra, 0, track)) == first) break;
    }
    track = (builder->tracks.at[home].is_async ? slices_new_async_track : slices_new_track)(
        builder, trace->track.upid[home], trace->track.utid[home], trace->track.name[home]);
    trace->track.parent_id[track] = home;
    trace->track.cpu[track] = trace->track.cpu[home];
    uint32_t after = first == NONE ? track : map_get(next_extra, 0, first);
    *map_at(next_extra, 0, track) = after;
    if (first != NONE) *map_at(next_extra, 0, first) = track;
    return *map_at(next_extra, 0, home) = track;
}

void nesting_settle(SliceBuilder *builder) {
    SliceTable *slices = &builder->trace->slice;
    bool any_loose = false, all_loose = true, *is_loose = ARENA_ARRAY(builder->arena, bool, builder->tracks.count);
    for (size_t track = 0; track < builder->tracks.count; track++) {
        const TrackState *state = &builder->tracks.at[track];
        any_loose |= is_loose[track] = state->is_loose;
        all_loose &= state->is_loose || state->last_ts == INT64_MIN;
    }

    if (any_loose || !sort_is_sorted(sort_keys(slices->ts, slices->table.count))) slices_sort(builder, all_loose);
    any_loose = any_loose && nesting_in_parts(builder->arena, builder->trace, is_loose);
    Map next_extra = {.arena = builder->arena};
    for (uint32_t slice = 0; any_loose && slice < slices->table.count; slice++) {
        if (!is_loose[slices->track_id[slice]]) continue;
        TrackState *state = &builder->tracks.at[slices->track_id[slice]];
        if (UNLIKELY(!track_fits(slices, state, slice))) {
            slices->track_id[slice] = extra_track_with_room(builder, &next_extra, slice);
            state = &builder->tracks.at[slices->track_id[slice]];
        }
        size_t depth = state->open.count;
        uint32_t parent = slices->parent_id[slice] = depth ? state->open.at[depth - 1].slice : NONE;
        int64_t dur = slices->self_dur[slice] = slices->dur[slice];
        slices->depth[slice] = (uint32_t)depth;
        if (parent != NONE) slices->self_dur[parent] -= dur;
        *VEC_ADD(builder->arena, &state->open) = (OpenSlice){(uint64_t)(slices->ts[slice] + dur), slice};
    }
}
