#include "model/flows.h"

#include "base/sort.h"

/* What is known of one id. A point that is not known is NULL. */
typedef struct {
    const FlowPoint *from;     /* that the next arrival leaves */
    const FlowPoint *replaced; /* the start before that one, if nothing has arrived from it */
    const FlowPoint *ended;    /* the point that the last end came from */
    bool has_arrived;          /* from `from` */
    bool is_early;             /* `from` is a step that came before any start */
    bool is_deferred;          /* an end came with no start before it, so its points wait until all are known */
} Flow;

typedef struct {
    int64_t flow; /* an index, by which these are sorted */
    const FlowPoint *point;
} Deferred;

static void arrow_add(Trace *trace, const FlowPoint *from, const FlowPoint *to) {
    uint32_t row = flow_add(&trace->flow);
    trace->flow.slice_out[row] = from->slice;
    trace->flow.slice_in[row] = to->slice;
}

static bool is_start(const FlowPoint *point) { return !(point->roles & FLOW_ARRIVES); }

static bool is_end(const FlowPoint *point) { return (point->roles & (FLOW_ARRIVES | FLOW_LEAVES)) == FLOW_ARRIVES; }

static void flow_arrive(Trace *trace, Flow *flow, const FlowPoint *point) {
    if (flow->replaced && flow->from->ts == point->ts) { /* the id was used again at the very time of its end */
        arrow_add(trace, flow->replaced, point);
        flow->replaced = NULL;
    } else if (flow->from) {
        bool began_first = point->track == NONE && (point->roles & FLOW_LEAVES) &&
                           trace->slice.ts[point->slice] < trace->slice.ts[flow->from->slice];
        arrow_add(trace, began_first ? point : flow->from, began_first ? flow->from : point); /* as Perfetto has it */
        flow->ended = flow->from;
        if (point->roles & (FLOW_LEAVES | FLOW_ENDS)) flow->from = point->roles & FLOW_LEAVES ? point : NULL;
        flow->replaced = NULL;
        flow->has_arrived = true;
        flow->is_early = false;
    } else if (point->roles & FLOW_LEAVES) {
        flow->from = point;
        flow->has_arrived = false;
        flow->is_early = true;
    } else if (flow->ended && point->track != NONE) { /* in Chrome's JSON, a flow may have several ends */
        arrow_add(trace, flow->ended, point);
    }
}

static void flow_start(Trace *trace, Flow *flow, const FlowPoint *point) {
    if (flow->is_early) {
        arrow_add(trace, point, flow->from);
        flow->is_early = false;
        flow->has_arrived = true;
    } else {
        flow->replaced = flow->has_arrived ? NULL : flow->from;
        flow->from = point;
        flow->has_arrived = false;
    }
}

static void flow_take(Trace *trace, Flow *flow, const FlowPoint *point) {
    (is_start(point) ? flow_start : flow_arrive)(trace, flow, point);
}

/* `at` has points of one id, from an end that has no start before it. Returns how many pairs of an end and a start
 * follow from there that were stamped by different clocks. Such a run finishes with a start that has no end after it.
 * So does a run of ordinary flows that the recording cut at both edges, so each end must also be far nearer to the
 * start after it than to the one before. */
static size_t early_end_count(const Trace *trace, const Deferred *at, size_t count) {
    enum { LEAST_TIMES_NEARER = 4 };
    size_t end = 0;
    for (; end + 1 < count && is_end(at[end].point) && !is_end(at[end + 1].point); end += 2) {
        const FlowPoint *early = at[end].point, *start = at[end + 1].point;
        if (end == 0 && early->ts == start->ts && is_start(start)) return 1;
        if (end == 0) continue;
        int64_t before_ts = at[end - 1].point->ts, skew = MAX(start->ts - early->ts, before_ts - at[end - 2].point->ts);
        if (skew > (early->ts - before_ts) / LEAST_TIMES_NEARER ||
            trace->slice.track_id[early->slice] == trace->slice.track_id[start->slice])
            return 0;
    }
    return end < count && !is_start(at[end].point) ? 0 : end / 2;
}

static void deferred_link(Trace *trace, Flow *flow, const Deferred *at, size_t count) {
    for (size_t i = 0; i < count;) {
        size_t pairs = flow->from ? 0 : early_end_count(trace, at + i, count - i);
        if (pairs == 0) flow_take(trace, flow, at[i++].point);
        for (; pairs > 0; pairs--, i += 2) {
            flow_take(trace, flow, at[i + 1].point);
            flow_take(trace, flow, at[i].point);
        }
    }
}

/* `order` has the points of both kinds in time order, or is NULL if only those of tracks are left, in that order. */
static void points_link(SliceBuilder *builder, const uint32_t *order) {
    Trace *trace = builder->trace;
    Arena *scratch = arena_new(builder->arena);
    Map indexes = {scratch};
    VEC(Flow) flows = {0};
    VEC(Deferred) deferred = {0};
    for (size_t i = 0; i < builder->flow_points.count; i++) {
        const FlowPoint *point = &builder->flow_points.at[order ? order[i] : i];
        if (point->slice == NONE || (order && point->track != NONE)) continue;
        uint32_t *index = map_at(&indexes, trace->track.source[trace->slice.track_id[point->slice]], point->id);
        *index = MIN(*index, (uint32_t)flows.count);
        Flow *flow = VEC_AT(scratch, &flows, *index);
        flow->is_deferred |= !flow->from && is_end(point);
        if (flow->is_deferred)
            *VEC_ADD(scratch, &deferred) = (Deferred){*index, point};
        else
            flow_take(trace, flow, point);
    }
    sort_records(scratch, deferred.at, deferred.count, sizeof(Deferred));
    for (size_t first = 0, end = 0; first < deferred.count; first = end) {
        while (end < deferred.count && deferred.at[end].flow == deferred.at[first].flow) end++;
        deferred_link(trace, &flows.at[deferred.at[first].flow], deferred.at + first, end - first);
    }
    arena_free(scratch);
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
