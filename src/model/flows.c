#include "model/flows.h"

#include "base/sort.h"

/* `order` is NULL for the points of tracks, which are in order. */
static void points_link(SliceBuilder *builder, const uint32_t *order) {
    Trace *trace = builder->trace;
    Map leaving = {arena_new(builder->arena)};
    for (size_t i = 0; i < builder->flow_points.count; i++) {
        const FlowPoint *point = &builder->flow_points.at[order ? order[i] : i];
        if (point->slice == NONE) continue;
        uint32_t *from = map_at(&leaving, trace->track.source[trace->slice.track_id[point->slice]], point->id);
        if ((point->roles & FLOW_ARRIVES) && *from != NONE) {
            uint32_t row = flow_add(&trace->flow);
            trace->flow.slice_out[row] = *from;
            trace->flow.slice_in[row] = point->slice;
        }
        if (point->roles & (FLOW_LEAVES | FLOW_ENDS)) *from = point->roles & FLOW_LEAVES ? point->slice : NONE;
    }
    arena_free(leaving.arena);
}

void flows_link_slices(SliceBuilder *builder) {
    size_t count = builder->flow_points.count;
    if (count == 0) return;
    uint32_t *order = arena_resize(builder->arena, NULL, count, sizeof *order);
    sort_order_on(builder->arena, builder->trace->jobs,
                  (SortKeys){&builder->flow_points.at->ts, sizeof(FlowPoint), (uint32_t)count}, order);
    points_link(builder, order);
    arena_release(builder->arena, order);
    size_t kept = 0;
    for (size_t i = 0; i < builder->flow_points.count; i++)
        if (builder->flow_points.at[i].track != NONE) builder->flow_points.at[kept++] = builder->flow_points.at[i];
    builder->flow_points.count = kept;
    sort_records(builder->arena, builder->flow_points.at, kept, sizeof(FlowPoint));
    if (kept == 0) arena_release(builder->arena, builder->flow_points.at);
}

/* Sweeps forwards for the slice around a point, and backwards for the next. */
void flows_link_times(SliceBuilder *builder) {
    const SliceTable *slices = &builder->trace->slice;
    FlowPoint *points = builder->flow_points.at;
    size_t count = builder->flow_points.count;
    if (count == 0) return;
    uint32_t *latest_plus_1 = ARENA_ARRAY(builder->arena, uint32_t, builder->tracks.count),
             *next_plus_1 = ARENA_ARRAY(builder->arena, uint32_t, builder->tracks.count), row = 0;
    for (FlowPoint *point = points; point < points + count; point++) {
        for (; row < slices->table.count && slices->ts[row] <= point->ts; row++)
            latest_plus_1[slices->track_id[row]] = row + 1;
        uint32_t slice = latest_plus_1[point->track] - 1;
        while (slice != NONE && slices->ts[slice] + slices->dur[slice] < point->ts) slice = slices->parent_id[slice];
        latest_plus_1[point->track] = (point->slice = slice) + 1;
    }
    row = slices->table.count;
    for (FlowPoint *point = points + count; point-- > points;) {
        for (; row > 0 && slices->ts[row - 1] >= point->ts; row--) next_plus_1[slices->track_id[row - 1]] = row;
        if (point->roles & FLOW_AT_NEXT) point->slice = next_plus_1[point->track] - 1;
    }
    points_link(builder, NULL);
}
