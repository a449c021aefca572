#include "model/flows.h"

#include "base/sort.h"

/* What is known of one id. Each member is a point, or NULL. */
typedef struct {
    const FlowPoint *from;     /* that the next arrival leaves */
    const FlowPoint *replaced; /* the start before that one, if nothing has arrived from it */
    const FlowPoint *early;    /* an arrival that came before any start */
    bool has_arrived;          /* from `from` */
    bool has_strays;           /* other points of the id found no partner */
} Flow;

static void arrow_add(Trace *trace, const FlowPoint *from, const FlowPoint *to) {
    uint32_t row = flow_add(&trace->flow);
    trace->flow.slice_out[row] = from->slice;
    trace->flow.slice_in[row] = to->slice;
}

static void flow_arrive(Trace *trace, Flow *flow, const FlowPoint *point) {
    if (flow->replaced && flow->from->ts == point->ts) { /* the id was used again at the very time of its end */
        arrow_add(trace, flow->replaced, point);
        flow->replaced = NULL;
    } else if (flow->from) {
        bool began_first = point->track == NONE && (point->roles & FLOW_LEAVES) &&
                           trace->slice.ts[point->slice] < trace->slice.ts[flow->from->slice];
        arrow_add(trace, began_first ? point : flow->from, began_first ? flow->from : point); /* as Perfetto has it */
        if (point->roles & (FLOW_LEAVES | FLOW_ENDS)) flow->from = point->roles & FLOW_LEAVES ? point : NULL;
        flow->has_strays |= flow->replaced || flow->early;
        flow->replaced = flow->early = NULL;
        flow->has_arrived = true;
    } else {
        flow->has_strays |= flow->early && !(point->roles & FLOW_LEAVES);
        if (!flow->early || !(point->roles & FLOW_LEAVES)) flow->early = point;
        if (point->roles & FLOW_LEAVES) flow->from = point;
        flow->has_arrived = false;
    }
}

static void flow_start(Trace *trace, Flow *flow, const FlowPoint *point) {
    const FlowPoint *early = flow->early;
    if (early &&
        (early == flow->from || (!flow->from && early->ts == point->ts))) { /* a step, or an end at this time */
        arrow_add(trace, point, early);
        if (!(early->roles & (FLOW_LEAVES | FLOW_ENDS))) flow->from = point;
        flow->early = NULL;
        flow->has_arrived = true;
    } else {
        flow->replaced = flow->has_arrived ? NULL : flow->from;
        flow->from = point;
        flow->has_arrived = false;
    }
}

/* An end and a later start that are all that is left of an id belong together, and were stamped by different clocks. */
static void flow_finish(Trace *trace, const Flow *flow) {
    if (flow->from && flow->early && flow->early != flow->from && !flow->replaced && !flow->has_strays)
        arrow_add(trace, flow->from, flow->early);
}

/* `order` has the points of both kinds in time order, or is NULL if only those of tracks are left, in that order. */
static void points_link(SliceBuilder *builder, const uint32_t *order) {
    Trace *trace = builder->trace;
    Map indexes = {arena_new(builder->arena)};
    VEC(Flow) flows = {0};
    for (size_t i = 0; i < builder->flow_points.count; i++) {
        const FlowPoint *point = &builder->flow_points.at[order ? order[i] : i];
        if (point->slice == NONE || (order && point->track != NONE)) continue;
        uint32_t *index = map_at(&indexes, trace->track.source[trace->slice.track_id[point->slice]], point->id);
        *index = MIN(*index, (uint32_t)flows.count);
        (point->roles & FLOW_ARRIVES ? flow_arrive : flow_start)(trace, VEC_AT(indexes.arena, &flows, *index), point);
    }
    for (size_t i = 0; i < flows.count; i++) flow_finish(trace, &flows.at[i]);
    arena_free(indexes.arena);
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

void flows_follow_slices(SliceBuilder *builder, const uint32_t *order) {
    if (builder->flow_points.count == 0) return;
    uint32_t count = builder->trace->slice.table.count, *rows = arena_resize(builder->arena, NULL, count, sizeof *rows);
    for (uint32_t row = 0; row < count; row++) rows[order[row]] = row;
    for (size_t i = 0; i < builder->flow_points.count; i++) {
        uint32_t *slice = &builder->flow_points.at[i].slice;
        if (*slice != NONE) *slice = rows[*slice];
    }
    arena_release(builder->arena, rows);
}

/* A slice that overlaps others has been moved to an extra track. */
static inline uint32_t home_track(const Trace *trace, uint32_t slice) {
    uint32_t track = trace->slice.track_id[slice];
    return trace->track.parent_id[track] == NONE ? track : trace->track.parent_id[track];
}

/* `begun` are slices in the order of their starts. Takes off its top those that have ended, and returns the top. */
static inline uint32_t latest_under_way(const SliceTable *slices, IndexVec *begun, int64_t ts) {
    for (; begun->count > 0; begun->count--) {
        uint32_t slice = begun->at[begun->count - 1];
        if (slices->ts[slice] + slices->dur[slice] >= ts) return slice;
    }
    return NONE;
}

/* Sweeps forwards for the slice around a point, and backwards for the next. */
void flows_link_times(SliceBuilder *builder) {
    const Trace *trace = builder->trace;
    const SliceTable *slices = &trace->slice;
    FlowPoint *points = builder->flow_points.at;
    size_t count = builder->flow_points.count;
    if (count == 0) return;
    IndexVec *begun = ARENA_ARRAY(builder->arena, IndexVec, builder->tracks.count);
    uint32_t *next_plus_1 = ARENA_ARRAY(builder->arena, uint32_t, builder->tracks.count), row = 0;
    for (FlowPoint *point = points; point < points + count; point++) {
        for (; row < slices->table.count && slices->ts[row] <= point->ts; row++)
            if (slices->ts[row] + slices->dur[row] >= point->ts)
                *VEC_ADD(builder->arena, &begun[home_track(trace, row)]) = row;
        uint32_t around = latest_under_way(slices, &begun[point->track], point->ts);
        if (point->slice == NONE) point->slice = around;
    }
    row = slices->table.count;
    for (FlowPoint *point = points + count; point-- > points;) {
        for (; row > 0 && slices->ts[row - 1] >= point->ts; row--) next_plus_1[home_track(trace, row - 1)] = row;
        if (point->roles & FLOW_AT_NEXT) point->slice = next_plus_1[point->track] - 1;
    }
    points_link(builder, NULL);
}
