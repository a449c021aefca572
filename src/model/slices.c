#include "model/slices.h"

#include "model/cut_slices.h"
#include "model/health.h"

void slices_init(SliceBuilder *builder, Arena *arena, Trace *trace) {
    *builder = (SliceBuilder){
        .arena = arena, .trace = trace, .source = NONE, .named_tracks.arena = arena, .open_counts.arena = arena};
}

uint32_t slices_new_track(SliceBuilder *builder, uint32_t upid, uint32_t utid, Str name) {
    Trace *trace = builder->trace;
    uint32_t track = track_add(&trace->track);
    trace->track.name[track] = name;
    trace->track.utid[track] = utid;
    trace->track.upid[track] = upid;
    trace->track.source[track] = builder->source != NONE ? builder->source : trace->process.source_id[upid];
    if (utid != NONE) {
        uint32_t row = thread_track_add(&trace->thread_track);
        trace->thread_track.id[row] = track;
    }
    *VEC_AT(builder->arena, &builder->tracks, track) = (TrackState){.last_ts = INT64_MIN, .end_ts = INT64_MIN};
    return track;
}

uint32_t slices_track(SliceBuilder *builder, uint32_t upid, uint32_t utid, Str name) {
    uint32_t *track = map_at(&builder->named_tracks, name, pair_key(upid, utid));
    if (*track == NONE) *track = slices_new_track(builder, upid, utid, name);
    return *track;
}

uint32_t slices_new_async_track(SliceBuilder *builder, uint32_t upid, uint32_t utid, Str name) {
    uint32_t track = slices_new_track(builder, upid, NONE, name);
    builder->trace->track.utid[track] = utid;
    builder->tracks.at[track].is_async = true;
    return track;
}

const bool *tracks_of_threads(Arena *arena, const Trace *trace) {
    bool *is_threads = ARENA_ARRAY(arena, bool, trace->track.table.count);
    for (uint32_t row = 0; row < trace->thread_track.table.count; row++) is_threads[trace->thread_track.id[row]] = true;
    return is_threads;
}

uint32_t slices_core_track(SliceBuilder *builder, uint32_t idle_upid, uint16_t cpu) {
    uint32_t *track = map_at(&builder->named_tracks, NONE, pair_key(idle_upid, cpu));
    if (*track != NONE) return *track;
    Str name = trace_intern(builder->trace, text_format(builder->arena, "CPU %d interrupts", cpu));
    *track = slices_new_track(builder, idle_upid, NONE, name);
    builder->trace->track.cpu[*track] = cpu;
    return *track;
}

uint32_t slices_new_counter_track(SliceBuilder *builder, uint32_t upid, uint32_t utid, Str name) {
    uint32_t row = counter_track_add(&builder->trace->counter_track),
             track = builder->trace->counter_track.id[row] = slices_new_track(builder, upid, NONE, name);
    builder->trace->track.utid[track] = utid;
    return track;
}

uint32_t slices_counter_track(SliceBuilder *builder, uint32_t upid, Str name) {
    uint32_t *track = map_at(&builder->named_tracks, name, pair_key(upid, NONE - 1));
    if (*track == NONE) *track = slices_new_counter_track(builder, upid, NONE, name);
    return *track;
}

void slices_count(SliceBuilder *builder, uint32_t track, int64_t ts, double value) {
    CounterTable *counters = &builder->trace->counter;
    uint32_t row = counter_add(counters);
    counters->ts[row] = ts;
    counters->track_id[row] = track;
    counters->value[row] = value;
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
static inline int64_t track_advance(SliceBuilder *builder, uint32_t track, int64_t ts) {
    TrackState *state = &builder->tracks.at[track];
    if (UNLIKELY(ts < state->last_ts)) track_note(builder, track, HEALTH_TIME_CLAMPED);
    return state->last_ts = MAX(state->last_ts, ts);
}

static inline uint32_t slice_new(SliceTable *slices, uint32_t track, int64_t ts, SliceLabel label) {
    uint32_t slice = slice_add(slices);
    slices->ts[slice] = ts;
    slices->track_id[slice] = track;
    slices->category[slice] = label.category;
    slices->name[slice] = label.name;
    slices->arg_set_id[slice] = label.arg_set;
    return slice;
}

uint32_t slices_complete(SliceBuilder *builder, uint32_t track, int64_t ts, int64_t dur, SliceLabel label) {
    SliceTable *slices = &builder->trace->slice;
    uint32_t slice = slice_new(slices, track, ts, label);
    slices->dur[slice] = MAX(dur, 0);
    slices->repaired[slice] = false;
    TrackState *state = &builder->tracks.at[track];
    state->is_loose = true;
    state->end_ts = MAX(state->end_ts, ts + slices->dur[slice]);
    return slice;
}

uint32_t slices_endless(SliceBuilder *builder, uint32_t track, int64_t ts, SliceLabel label) {
    return *VEC_ADD(builder->arena, &builder->endless) = slices_complete(builder, track, ts, 0, label);
}

static inline void slice_open(SliceBuilder *builder, TrackState *state, uint32_t slice, uint64_t key) {
    SliceTable *slices = &builder->trace->slice;
    size_t depth = state->open.count;
    slices->depth[slice] = (uint32_t)depth;
    slices->parent_id[slice] = depth ? state->open.at[depth - 1].slice : NONE;
    slices->self_dur[slice] = 0;
    *VEC_ADD(builder->arena, &state->open) = (OpenSlice){key, slice};
}

void slices_reopen(SliceBuilder *builder, uint32_t slice, uint64_t key) {
    SliceTable *slices = &builder->trace->slice;
    TrackState *state = &builder->tracks.at[slices->track_id[slice]];
    slices->dur[slice] = NULL_INT;
    state->last_ts = MAX(state->last_ts, slices->ts[slice]);
    slice_open(builder, state, slice, key);
}

uint32_t slices_begin_keyed(SliceBuilder *builder, uint32_t track, int64_t ts, SliceLabel label, uint64_t key) {
    SliceTable *slices = &builder->trace->slice;
    TrackState *state = &builder->tracks.at[track];
    uint32_t slice = slice_new(slices, track, track_advance(builder, track, ts), label);
    slices->repaired[slice] = ts < state->last_ts;
    slice_open(builder, state, slice, key);
    return slice;
}

uint32_t slices_begin(SliceBuilder *builder, uint32_t track, int64_t ts, SliceLabel label) {
    return slices_begin_keyed(builder, track, ts, label, label.name);
}

/* The last of a track's `open` is always open; some before it may not be. */
static inline void slice_close(SliceBuilder *builder, uint32_t track, size_t depth, int64_t ts) {
    SliceTable *slices = &builder->trace->slice;
    TrackState *state = &builder->tracks.at[track];
    OpenSlice closing = state->open.at[depth];
    if (UNLIKELY(ts < state->last_ts)) slices->repaired[closing.slice] = true;
    int64_t dur = slices->dur[closing.slice] = track_advance(builder, track, ts) - slices->ts[closing.slice];
    slices->self_dur[closing.slice] += dur;
    if (depth > 0) slices->self_dur[state->open.at[depth - 1].slice] -= dur;
    if (UNLIKELY(depth < state->counted)) --*map_at(&builder->open_counts, track, closing.key);
    if (UNLIKELY(depth + 1 < state->open.count)) {
        state->is_loose = true;
        return;
    }
    while (UNLIKELY(state->is_loose) && depth > 0 && slices->dur[state->open.at[depth - 1].slice] != NULL_INT) depth--;
    state->open.count = depth;
    state->counted = MIN(state->counted, depth);
}

void slices_close(SliceBuilder *builder, uint32_t slice, int64_t ts) {
    slice_close(builder, builder->trace->slice.track_id[slice], builder->trace->slice.depth[slice], ts);
}

void slices_close_late(SliceBuilder *builder, uint32_t slice, int64_t ts) {
    TrackState *state = &builder->tracks.at[builder->trace->slice.track_id[slice]];
    int64_t last_ts = state->last_ts;
    state->is_loose = true;
    state->last_ts = builder->trace->slice.ts[slice];
    slices_close(builder, slice, ts);
    state->last_ts = MAX(state->last_ts, last_ts);
}

uint32_t slices_innermost(SliceBuilder *builder, uint32_t track) {
    const TrackState *state = &builder->tracks.at[track];
    return state->open.count > 0 ? state->open.at[state->open.count - 1].slice : NONE;
}

void slices_repair(SliceBuilder *builder, uint32_t slice, int64_t ts) {
    slices_close(builder, slice, ts);
    builder->trace->slice.repaired[slice] = true;
    track_note(builder, builder->trace->slice.track_id[slice], HEALTH_UNCLOSED_BEGIN);
}

void slices_stray_end(SliceBuilder *builder, uint32_t track, int64_t ts) {
    track_advance(builder, track, ts);
    if (builder->tracks.at[track].open.count > 0)
        track_note(builder, track, HEALTH_UNMATCHED_END);
    else
        slices_cuts(builder, builder->trace->track.source[track])->at_start++;
}

/* Repairs the slices inside the innermost one with this key. False if there is none. */
static __attribute__((noinline)) bool track_unwind(SliceBuilder *builder, uint32_t track, int64_t ts, uint64_t key) {
    TrackState *state = &builder->tracks.at[track];
    for (; state->counted < state->open.count; state->counted++) {
        OpenSlice open = state->open.at[state->counted];
        if (builder->trace->slice.dur[open.slice] == NULL_INT)
            ++*map_at(&builder->open_counts, track, open.key); /* from NONE */
    }
    if (map_get(&builder->open_counts, track, key) == NONE) return false;
    while (state->open.at[state->open.count - 1].key != key)
        slices_repair(builder, slices_innermost(builder, track), MAX(ts, state->last_ts));
    return true;
}

uint32_t slices_end_keyed(SliceBuilder *builder, uint32_t track, int64_t ts, uint64_t key) {
    const TrackState *state = &builder->tracks.at[track];
    if (UNLIKELY(state->open.count == 0 || state->open.at[state->open.count - 1].key != key) &&
        !track_unwind(builder, track, ts, key)) {
        slices_stray_end(builder, track, ts);
        return NONE;
    }
    uint32_t slice = state->open.at[state->open.count - 1].slice;
    slice_close(builder, track, state->open.count - 1, ts);
    return slice;
}

uint32_t slices_end(SliceBuilder *builder, uint32_t track, int64_t ts, Str name) {
    const TrackState *state = &builder->tracks.at[track];
    return slices_end_keyed(builder, track, ts,
                            name || state->open.count == 0 ? name : state->open.at[state->open.count - 1].key);
}

uint32_t slices_instant(SliceBuilder *builder, uint32_t track, int64_t ts, SliceLabel label) {
    uint32_t slice = slices_begin(builder, track, ts, label);
    slices_close(builder, slice, ts);
    return slice;
}
