#include "model/slices.h"

#include "base/sort.h"
#include "model/health.h"

/* A slice that overlaps others is tried on this many extra tracks before it gets a new one. */
enum { MOST_TRIED_TRACKS = 64 };

void slices_init(SliceBuilder *builder, Arena *arena, Trace *trace) {
    *builder = (SliceBuilder){.arena = arena, .trace = trace, .named_tracks.arena = arena, .open_counts.arena = arena};
}

uint32_t slices_new_track(SliceBuilder *builder, uint32_t upid, uint32_t utid, Str name) {
    Trace *trace = builder->trace;
    uint32_t track = track_add(&trace->track);
    trace->track.name[track] = name;
    trace->track.utid[track] = utid;
    trace->track.upid[track] = upid;
    trace->track.source[track] = trace->process.source_id[upid];
    if (utid != NONE) {
        uint32_t row = thread_track_add(&trace->thread_track);
        trace->thread_track.id[row] = track;
    }
    VEC_AT(builder->arena, &builder->tracks, track)->last_ts = INT64_MIN;
    return track;
}

uint32_t slices_track(SliceBuilder *builder, uint32_t upid, uint32_t utid, Str name) {
    uint32_t *track = map_at(&builder->named_tracks, name, pair_key(upid, utid));
    if (*track == NONE) *track = slices_new_track(builder, upid, utid, name);
    return *track;
}

uint32_t slices_core_track(SliceBuilder *builder, uint32_t idle_upid, uint16_t cpu) {
    uint32_t *track = map_at(&builder->named_tracks, NONE, pair_key(idle_upid, cpu));
    if (*track != NONE) return *track;
    Str name = trace_intern(builder->trace, text_format(builder->arena, "CPU %d interrupts", cpu));
    *track = slices_new_track(builder, idle_upid, NONE, name);
    builder->trace->track.cpu[*track] = cpu;
    return *track;
}

uint32_t slices_args(SliceBuilder *builder, uint32_t earlier, const Event *event) {
    if (event->size == 0) return earlier;
    ArgSetTable *sets = &builder->trace->arg_set;
    uint32_t set = arg_set_add(sets);
    sets->type[set] = event->type;
    sets->payload[set] = payload_ref(builder->trace, event);
    sets->earlier[set] = earlier;
    return set;
}

static void track_note(SliceBuilder *builder, uint32_t track, HealthKind kind) {
    health_note(builder->trace, builder->trace->track.source[track], kind, 1, NULL);
}

/* Begins and ends of a track come in time order; one that steps back is raised. */
static int64_t track_advance(SliceBuilder *builder, uint32_t track, int64_t ts) {
    TrackState *state = &builder->tracks.at[track];
    if (ts < state->last_ts) track_note(builder, track, HEALTH_TIME_CLAMPED);
    return state->last_ts = MAX(state->last_ts, ts);
}

uint32_t slices_complete(SliceBuilder *builder, uint32_t track, int64_t ts, int64_t dur, SliceLabel label) {
    SliceTable *slices = &builder->trace->slice;
    uint32_t slice = slice_add(slices);
    slices->ts[slice] = ts;
    slices->dur[slice] = MAX(dur, 0);
    slices->track_id[slice] = track;
    slices->category[slice] = label.category;
    slices->name[slice] = label.name;
    slices->arg_set_id[slice] = label.arg_set;
    slices->repaired[slice] = false;
    return slice;
}

uint32_t slices_begin(SliceBuilder *builder, uint32_t track, int64_t ts, SliceLabel label) {
    uint32_t slice = slices_complete(builder, track, track_advance(builder, track, ts), 0, label);
    builder->trace->slice.dur[slice] = NULL_INT;
    *VEC_ADD(builder->arena, &builder->tracks.at[track].open) = slice;
    ++*map_at(&builder->open_counts, track, label.name); /* counts from NONE */
    return slice;
}

void slices_close(SliceBuilder *builder, uint32_t slice, int64_t ts) {
    SliceTable *slices = &builder->trace->slice;
    slices->dur[slice] = track_advance(builder, slices->track_id[slice], ts) - slices->ts[slice];
    --*map_at(&builder->open_counts, slices->track_id[slice], slices->name[slice]);
}

uint32_t slices_innermost(SliceBuilder *builder, uint32_t track) {
    IndexVec *open = &builder->tracks.at[track].open;
    while (open->count > 0 && builder->trace->slice.dur[open->at[open->count - 1]] != NULL_INT) open->count--;
    return open->count > 0 ? open->at[open->count - 1] : NONE;
}

void slices_repair(SliceBuilder *builder, uint32_t slice, int64_t ts) {
    slices_close(builder, slice, ts);
    builder->trace->slice.repaired[slice] = true;
    track_note(builder, builder->trace->slice.track_id[slice], HEALTH_UNCLOSED_BEGIN);
}

uint32_t slices_end(SliceBuilder *builder, uint32_t track, int64_t ts, Str name) {
    uint32_t slice = slices_innermost(builder, track);
    if (slice == NONE || (name && map_get(&builder->open_counts, track, name) == NONE)) {
        track_note(builder, track, HEALTH_UNMATCHED_END);
        return NONE;
    }
    ts = track_advance(builder, track, ts);
    for (; name && builder->trace->slice.name[slice] != name; slice = slices_innermost(builder, track))
        slices_repair(builder, slice, ts);
    slices_close(builder, slice, ts);
    return slice;
}

/* By start; of those that start together the longer first; then as they were added. */
static void slices_sort(SliceBuilder *builder) {
    const SliceTable *slices = &builder->trace->slice;
    uint32_t count = slices->table.count, *order = ARENA_ARRAY(builder->arena, uint32_t, count);
    int64_t *shortness = ARENA_ARRAY(builder->arena, int64_t, count);
    sort_order(builder->arena, sort_keys(slices->ts, count), order);
    for (uint32_t start = 0, end; start < count; start = end) {
        bool ordered = true;
        for (end = start + 1; end < count && slices->ts[order[end]] == slices->ts[order[start]]; end++)
            ordered &= slices->dur[order[end]] <= slices->dur[order[end - 1]];
        if (ordered) continue;
        for (uint32_t i = start; i < end; i++) shortness[order[i]] = -slices->dur[order[i]];
        sort_indexes(builder->arena, shortness, order + start, end - start);
    }
    trace_reorder(builder->trace, TABLE_SLICE, order);
}

/* Drops the slices that end before this one starts, and tells whether it lies wholly inside the rest. */
static bool track_fits(const SliceTable *slices, IndexVec *open, uint32_t slice) {
    for (; open->count > 0; open->count--) {
        uint32_t outer = open->at[open->count - 1];
        int64_t end_ts = slices->ts[outer] + slices->dur[outer];
        if (end_ts > slices->ts[slice]) return slices->ts[slice] + slices->dur[slice] <= end_ts;
    }
    return true;
}

/* The slice's own track if it fits there, or else one of that track's extra ones, which are tried in a ring. */
static uint32_t track_with_room(SliceBuilder *builder, Map *next_extra, uint32_t slice) {
    Trace *trace = builder->trace;
    uint32_t home = trace->slice.track_id[slice];
    if (track_fits(&trace->slice, &builder->tracks.at[home].open, slice)) return home;
    uint32_t first = map_get(next_extra, 0, home), track = first;
    for (unsigned tries = 0; track != NONE && tries < MOST_TRIED_TRACKS; tries++) {
        IndexVec *open = &builder->tracks.at[track].open;
        if (track_fits(&trace->slice, open, slice) && open->count == 0) return *map_at(next_extra, 0, home) = track;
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

void slices_finish(SliceBuilder *builder) {
    for (uint32_t track = 0; track < builder->tracks.count; track++)
        for (uint32_t slice; (slice = slices_innermost(builder, track)) != NONE;)
            slices_repair(builder, slice, builder->tracks.at[track].last_ts);
    slices_sort(builder);
    SliceTable *slices = &builder->trace->slice;
    Map next_extra = {.arena = builder->arena};
    for (uint32_t slice = 0; slice < slices->table.count; slice++) {
        uint32_t track = slices->track_id[slice] = track_with_room(builder, &next_extra, slice);
        IndexVec *open = &builder->tracks.at[track].open;
        slices->depth[slice] = (uint32_t)open->count;
        slices->self_dur[slice] = slices->dur[slice];
        if (open->count > 0) {
            slices->parent_id[slice] = open->at[open->count - 1];
            slices->self_dur[slices->parent_id[slice]] -= slices->dur[slice];
        }
        *VEC_ADD(builder->arena, open) = slice;
    }
}
