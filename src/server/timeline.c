#include "server/timeline.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/frames/task_path.h"
#include "analysis/slice_choice.h"
#include "export/counter_tracks.h"
#include "export/lanes.h"

/* Where the slices of one of the trace's tracks go. */
typedef struct {
    uint32_t track, first_depth;
    IndexVec counts; /* by depth */
} Placement;

typedef struct {
    Arena *arena;
    Trace *trace;
    Timeline *timeline;
    Map indexes; /* of tracks, by owner, subject and name */
    Placement *placements;
    Bar *room; /* for the slices of all levels, since one large block has cheaper pages than many small ones */
    TimelineTrack *track;
    size_t depth;
} Builder;

static TimelineTrack *track_begin(Builder *builder, TimelineTrack track) {
    TimelineTrack *added = VEC_ADD(builder->arena, &builder->timeline->tracks);
    *added = track;
    return builder->track = added;
}

static void bar_add(Builder *builder, Bar bar) {
    Level *level = VEC_AT(builder->arena, &builder->track->levels, builder->depth);
    *VEC_ADD(builder->arena, &level->bars) = bar;
}

static void piece_open(void *self, const Piece *piece) {
    (void)piece;
    ((Builder *)self)->depth++;
}

static void piece_close(void *self, const Piece *piece) {
    Builder *builder = self;
    Trace *trace = builder->trace;
    Str name = piece->name;
    if (builder->track->table == TABLE_FRAME) {
        char label[32];
        snprintf(label, sizeof label, "Frame %" PRId64, trace->frame.number[piece->row]);
        name = trace_intern(trace, label);
    }
    if (builder->track->table == TABLE_THREAD_STATE && trace->thread_state.state[piece->row] == STATE_RUNNING)
        builder->track->running_dur += piece->end_ts - piece->ts;
    builder->depth--;
    bar_add(builder, (Bar){piece->ts, MAX(piece->ts, piece->end_ts), {{piece->row, name}}});
}

/* Lanes of one owner and name are stacked into one track. */
static void lane_add(Builder *builder, Walker *walker, const Lane *lane) {
    Timeline *timeline = builder->timeline;
    TableId table = lane->subject == SUBJECT_SAMPLES ? TABLE_STACK : subject_table(lane->subject);
    uint32_t *index =
        map_at(&builder->indexes, lane->name,
               pair_key(2 * lane->subject + (lane->utid == NONE), lane->utid == NONE ? lane->upid : lane->utid));
    if (*index == NONE) {
        *index = (uint32_t)timeline->tracks.count;
        track_begin(builder,
                    (TimelineTrack){subject_decls[lane->subject].style, table, lane->upid, lane->utid, lane->name});
    }
    *map_at(&timeline->homes, table,
            table == TABLE_SLICE ? builder->trace->slice.track_id[lane->rows.at[0]] : lane->utid) = *index;
    builder->track = &timeline->tracks.at[*index];
    builder->depth = builder->track->levels.count;
    if (table != TABLE_SLICE) {
        lane_walk(walker, lane, (LaneVisitor){builder, piece_open, piece_close});
        return;
    }
    uint32_t own = builder->trace->slice.track_id[lane->rows.at[0]];
    builder->placements[own].track = *index;
    builder->placements[own].first_depth = (uint32_t)builder->depth;
    for (size_t i = 0; i < builder->placements[own].counts.count; i++) {
        Level *level = VEC_AT(builder->arena, &builder->track->levels, builder->depth + i);
        level->bars.at = builder->room;
        builder->room += builder->placements[own].counts.at[i];
    }
}

static void placements_measure(Builder *builder, SliceChoice choice, Arena *scratch) {
    builder->room = arena_resize(builder->arena, NULL, choice.slices->table.count, sizeof(Bar));
    EACH_CHOSEN_SLICE(row, choice) {
        Placement *placement = &builder->placements[choice.slices->track_id[row]];
        ++*VEC_AT(scratch, &placement->counts, choice.slices->depth[row]);
    }
}

/* In the order of the table: to walk each lane by itself would take four times as long. Fills the levels that
 * start in a stretch of the room. */
static void slices_add(Builder *builder, SliceChoice choice, Span window, const Bar *first, size_t count) {
    const SliceTable *slices = choice.slices;
    EACH_CHOSEN_SLICE(row, choice) {
        const Placement *placement = &builder->placements[slices->track_id[row]];
        TimelineTrack *track = &builder->timeline->tracks.at[placement->track];
        Level *level = &track->levels.at[placement->first_depth + slices->depth[row]];
        if ((size_t)(level->bars.at - first) >= count) continue;
        Span span = span_clip((Span){slices->ts[row], slices->ts[row] + slices->dur[row]}, window);
        track->has_repairs |= slices->repaired[row];
        level->bars.at[level->bars.count++] =
            (Bar){span.start_ts, MAX(span.start_ts, span.end_ts), {{row, slices->name[row]}}};
    }
}

static void phases_add(Builder *builder, Arena *scratch) {
    Trace *trace = builder->trace;
    const GcPauseTable *pauses = &trace->gc_pause;
    const Str names[] = {trace_intern(trace, "Suspend"), trace_intern(trace, "Collect"),
                         trace_intern(trace, "Restart")};
    uint32_t *tracks_plus_1 = ARENA_ARRAY(scratch, uint32_t, trace->process.table.count);
    builder->depth = 0;
    for (uint32_t row = 0; row < pauses->table.count; row++) {
        uint32_t upid = pauses->upid[row];
        int64_t ts = pauses->ts[row], end_ts = ts + int_or(pauses->dur[row], 0);
        if (upid == NONE || !scope_has_process(&trace->scope, upid) || !scope_meets(&trace->scope, ts, end_ts - ts))
            continue;
        if (!tracks_plus_1[upid]) {
            track_begin(builder,
                        (TimelineTrack){"phases", TABLE_GC_PAUSE, upid, NONE, trace_intern(trace, "GC phases")});
            tracks_plus_1[upid] = (uint32_t)builder->timeline->tracks.count;
        }
        builder->track = &builder->timeline->tracks.at[tracks_plus_1[upid] - 1];
        const int64_t edges[] = {ts, ts + int_or(pauses->suspend_dur[row], 0),
                                 end_ts - int_or(pauses->restart_dur[row], 0), end_ts};
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (edges[i + 1] > edges[i]) bar_add(builder, (Bar){edges[i], edges[i + 1], {{row, names[i]}}});
    }
}

static void counter_line_add(Builder *builder, const CounterTrack *counter_track) {
    TimelineTrack *track =
        track_begin(builder, (TimelineTrack){"counter", TABLE_COUNTER, counter_track->upid, NONE, counter_track->name});
    builder->depth = 0;
    for (size_t i = 0; i < counter_track->points.count; i++) {
        CounterPoint point = counter_track->points.at[i];
        int64_t end_ts = i + 1 < counter_track->points.count
                             ? counter_track->points.at[i + 1].ts
                             : int_or(counter_track->end_ts, builder->timeline->span.end_ts);
        bar_add(builder, (Bar){point.ts, MAX(point.ts, end_ts), .value = point.value});
        track->least = fmin(track->least, point.value);
        track->most = fmax(track->most, point.value);
    }
}

static void track_finish(Builder *builder, TimelineTrack *track) {
    Timeline *timeline = builder->timeline;
    double steps_per_ns = ACTIVITY_STEPS / ((double)span_dur(timeline->span) + 1);
    for (size_t depth = 0; depth < track->levels.count; depth++) {
        Level *level = &track->levels.at[depth];
        level->is_counter = track->table == TABLE_COUNTER;
        level->faint_name = track->table == TABLE_THREAD_STATE ? trace_intern(builder->trace, "Asleep") : STR_NULL;
        level_finish(builder->arena, level);
        track->bar_count += level->bars.count;
        for (size_t i = 0, stride = 1 + level->bars.count / (2 * ACTIVITY_STEPS); i < level->bars.count; i += stride) {
            double step = (double)(level->bars.at[i].ts - timeline->span.start_ts) * steps_per_ns;
            if (step >= 0 && step < ACTIVITY_STEPS) timeline->activity[(size_t)step] += (uint32_t)stride;
        }
    }
}

const Timeline *timeline_new(Arena *arena, Trace *trace) {
    Arena *scratch = arena_new(arena);
    Timeline *timeline = ARENA_NEW(arena, Timeline);
    *timeline = (Timeline){trace, scope_span(trace), .homes.arena = arena};
    Builder builder = {arena, trace, timeline, {scratch}, ARENA_ARRAY(scratch, Placement, trace->track.table.count)};
    Export export = {.trace = trace, .context = context_new(scratch, trace), .sink = &(Sink){.text.arena = scratch}};
    Walker *walker = walker_new(export.context.arena, &export);
    LaneVec lanes = lanes_find(&export, subjects_with_lanes());
    SliceChoice choice = slice_choice_new(&export.context, ALL_SLICES, true);
    placements_measure(&builder, choice, scratch);
    const Bar *room = builder.room;
    for (size_t i = 0; i < lanes.count; i++)
        if (lanes.at[i].rows.count > 0) lane_add(&builder, walker, &lanes.at[i]);
    size_t used = (size_t)(builder.room - room),
           stretch = budget_scatter_bytes(arena_budget(arena), used * sizeof(Bar)) / sizeof(Bar) + 1;
    for (size_t first = 0; first < used; first += stretch)
        slices_add(&builder, choice, export_window(&export), room + first, stretch);
    phases_add(&builder, scratch);
    CounterTrackVec counter_tracks = counter_tracks_find(&export);
    for (size_t i = 0; i < counter_tracks.count; i++) counter_line_add(&builder, &counter_tracks.at[i]);
    for (size_t i = 0; i < timeline->tracks.count; i++) track_finish(&builder, &timeline->tracks.at[i]);
    arena_free(scratch);
    AnalysisContext lasting = context_new(arena, trace);
    timeline->critical_frames = critical_path_frames(&lasting, 0, &(int64_t){0});
    return timeline;
}

static BarPlace place_of_row(const Timeline *timeline, TableId table, uint32_t home, int64_t ts, uint32_t row) {
    uint32_t track = map_get(&timeline->homes, table, home);
    ts = MAX(ts, timeline->trace->scope.start_ts);
    for (uint32_t depth = 0; track != NONE && depth < timeline->tracks.at[track].levels.count; depth++) {
        const Level *level = &timeline->tracks.at[track].levels.at[depth];
        for (uint32_t i = level_find(level, ts); i < level->bars.count && level->bars.at[i].ts == ts; i++)
            if (level->bars.at[i].row == row) return (BarPlace){track, depth, i};
    }
    return NO_PLACE;
}

BarPlace timeline_of_slice(const Timeline *timeline, uint32_t slice) {
    const SliceTable *slices = &timeline->trace->slice;
    return place_of_row(timeline, TABLE_SLICE, slices->track_id[slice], slices->ts[slice], slice);
}

BarPlace timeline_of_task(const Timeline *timeline, uint32_t task) {
    const TaskTable *tasks = &timeline->trace->task;
    return place_of_row(timeline, TABLE_TASK, tasks->utid[task], tasks->ts[task], task);
}

BarPlace timeline_of_state(const Timeline *timeline, uint32_t utid, int64_t ts) {
    uint32_t track = map_get(&timeline->homes, TABLE_THREAD_STATE, utid);
    if (track == NONE) return NO_PLACE;
    const Level *level = timeline->tracks.at[track].levels.at;
    uint32_t after = level_find(level, ts + 1);
    return after > 0 && level->bars.at[after - 1].end_ts >= ts ? (BarPlace){track, 0, after - 1} : NO_PLACE;
}

void json_put_place(JsonWriter *json, const char *key, const Timeline *timeline, BarPlace place) {
    if (place.track == NONE) {
        json_put_value(json, key, value_null());
        return;
    }
    const Bar *bar = timeline_bar(timeline, place);
    const TimelineTrack *track = &timeline->tracks.at[place.track];
    json_begin_object(json, key);
    json_put_int(json, "track", place.track);
    json_put_int(json, "depth", place.depth);
    json_put_int(json, "index", place.index);
    json_put_time(json, "ts", bar->ts);
    json_put_time(json, "dur", bar->end_ts - bar->ts);
    json_put_text(json, "name", trace_text(timeline->trace, track->table == TABLE_COUNTER ? track->name : bar->name));
    json_end(json);
}
