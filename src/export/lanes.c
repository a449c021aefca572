/* Finds the lanes. lane_walk.c goes through one. */
#include "export/lanes.h"

#include "analysis/labels.h"
#include "analysis/profile/samples.h"
#include "analysis/slice_choice.h"
#include "base/heap.h"
#include "base/sort.h"
#include "model/sched.h"

static IndexVec group_rows(Groups groups, uint32_t key) {
    return (IndexVec){groups.rows + groups.starts[key], groups.starts[key + 1] - groups.starts[key]};
}

/* A trace may use the names of our categories for slices of its own, among others. */
static Subject subject_of_rows(const Trace *trace, IndexVec rows) {
    const SliceTable *slices = &trace->slice;
    Subject subject = rows.count ? subject_of_category(trace, slices->category[rows.at[0]]) : SUBJECT_SLICES;
    for (size_t i = 0; i < rows.count && subject != SUBJECT_SLICES; i++)
        if (slices->category[rows.at[i]] != slices->category[rows.at[0]] ||
            (subject == SUBJECT_MARKERS && slices->dur[rows.at[i]] > 0))
            subject = SUBJECT_SLICES;
    return subject;
}

static LaneVec lanes_of_tracks(Export *export) {
    Arena *arena = export->context.arena;
    const Trace *trace = export->trace;
    SliceChoice choice = slice_choice_new(&export->context, (SliceFilter){.category = export->profile.category}, true);
    IndexVec rows = {0};
    VEC_RESERVE(arena, &rows, trace->slice.table.count);
    EACH_CHOSEN_SLICE(row, choice) rows.at[rows.count++] = row;
    Groups groups = groups_of(arena, trace->slice.track_id, rows.at, rows.count, trace->track.table.count);
    arena_release(arena, rows.at);
    LaneVec lanes = {0};
    for (uint32_t track = 0; track < trace->track.table.count; track++) {
        Lane lane = {SUBJECT_SLICES, trace->track.upid[track], trace->track.utid[track], trace->track.name[track],
                     .rows = group_rows(groups, track)};
        lane.subject = subject_of_rows(trace, lane.rows);
        if (lane.rows.count > 0 || (!choice.is_narrowed && lane.utid != NONE)) *VEC_ADD(arena, &lanes) = lane;
    }
    return lanes;
}

static void lanes_add_samples(Export *export, LaneVec *lanes) {
    Arena *arena = export->context.arena;
    Trace *trace = export->trace;
    IndexVec rows = samples_on_timeline(export);
    Groups groups = groups_of(arena, trace->sample.utid, rows.at, rows.count, trace->thread.table.count);
    int64_t unplaced = 0;
    for (size_t i = 0; i < rows.count; i++) unplaced += trace->sample.utid[rows.at[i]] == NONE;
    export->written.of[SUBJECT_SAMPLES] -= unplaced;
    arena_release(arena, rows.at);
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++)
        if (group_rows(groups, utid).count > 0)
            *VEC_ADD(arena, lanes) =
                (Lane){SUBJECT_SAMPLES, trace->thread.upid[utid], utid,
                       trace_intern(trace, subject_decls[SUBJECT_SAMPLES].lane), .rows = group_rows(groups, utid)};
}

/* Whose the rows of a table are. Either column may be NULL. */
typedef struct {
    const uint32_t *utid, *upid;
} OwnerColumns;

/* Gives the lane that a row belongs on, and a key for it. Returns false for a row that is not drawn. */
static bool row_home(const Trace *trace, Subject subject, OwnerColumns owners, uint32_t row, Lane *home,
                     uint64_t *key) {
    uint32_t utid = owners.utid && subject != SUBJECT_SCHED ? owners.utid[row] : NONE,
             variety = subject == SUBJECT_FRAMES ? trace->frame.kind[row] : 0;
    *home = (Lane){subject, owners.upid ? owners.upid[row] : thread_process(trace, utid), utid};
    *key = pair_key(home->upid, utid == NONE ? NONE - variety : utid);
    if (subject == SUBJECT_SCHED) {
        utid = trace->sched.utid[row];
        if (utid == NONE || thread_is_idle(trace, utid) || sched_known_dur(&trace->sched, row) == 0) return false;
        *key = pair_key(trace->process.source_id[trace->thread.upid[utid]], trace->sched.cpu[row]);
    }
    return subject != SUBJECT_STATES || trace->thread_state.dur[row] > 0;
}

static Str home_name(Export *export, Subject subject, uint32_t row) {
    Trace *trace = export->trace;
    if (subject == SUBJECT_SCHED)
        return trace_intern(trace, text_format(export->context.arena, "CPU %d", trace->sched.cpu[row]));
    return trace_intern(trace, subject == SUBJECT_FRAMES && trace->frame.kind[row] == FRAME_GRAPHIC
                                   ? "Graphic frames"
                                   : subject_decls[subject].lane);
}

/* A row goes on the lane of its home that has been free the longest, or on a new one if none is free. */
static void lanes_add_rows(Export *export, Subject subject, LaneVec *lanes) {
    Arena *arena = export->context.arena;
    const Table *table = trace_table(export->trace, subject_table(subject));
    const int64_t *ts = table_cells_named(table, "ts"), *dur = table_cells_named(table, "dur");
    const RowScope *scope = row_scope_new(arena, export->trace, table);
    OwnerColumns owners = {table_cells_named(table, "utid"), table_cells_named(table, "upid")};
    Map homes = {.arena = arena};
    typedef VEC(HeapItem) Heap; /* of lanes, by their ends */
    VEC(Heap) heaps = {0};
    for (uint32_t row = 0; row < table->count; row++) {
        Lane home;
        uint64_t key;
        if (ts[row] == NULL_INT || !row_scope_has(scope, row) ||
            !row_home(export->trace, subject, owners, row, &home, &key))
            continue;
        uint32_t *index = map_at(&homes, 0, key);
        *index = MIN(*index, (uint32_t)heaps.count);
        Heap *heap = VEC_AT(arena, &heaps, *index);
        HeapItem lead = {ts[row] + int_or(dur[row], 0), (uint32_t)lanes->count};
        if (heap->count > 0 && heap->at[0].key <= ts[row]) {
            lead.rank = heap->at[0].rank;
            heap_sink(heap->at, heap->count, 0, lead);
        } else {
            home.name = home_name(export, subject, row);
            *VEC_ADD(arena, lanes) = home;
            VEC_RESERVE(arena, heap, heap->count + 1);
            heap_push(heap->at, heap->count++, lead);
        }
        *VEC_ADD(arena, &lanes->at[lead.rank].rows) = row;
    }
}

Subjects subjects_with_lanes(void) {
    Subjects subjects = 0;
    for (Subject subject = 0; subject < SUBJECT_COUNT; subject++)
        subjects |= (Subjects)(subject_decls[subject].style != NULL) << subject;
    return subjects;
}

LaneVec lanes_find(Export *export, Subjects subjects) {
    Arena *arena = export->context.arena;
    LaneVec lanes = {0}, tracks = subjects & LANES_OF_TRACKS ? lanes_of_tracks(export) : (LaneVec){0};
    for (Subject subject = 0; subject < SUBJECT_COUNT; subject++) {
        if (!(subjects >> subject & 1)) continue;
        for (size_t i = 0; i < tracks.count; i++)
            if (tracks.at[i].subject == subject) *VEC_ADD(arena, &lanes) = tracks.at[i];
        if (subject == SUBJECT_SAMPLES)
            lanes_add_samples(export, &lanes);
        else if (subject_table(subject) != TABLE_SLICE)
            lanes_add_rows(export, subject, &lanes);
    }
    bool *led = ARENA_ARRAY(arena, bool, export->trace->thread.table.count);
    for (size_t i = 0; i < lanes.count; i++) {
        Lane *lane = &lanes.at[i];
        if (lane->utid == NONE || lane->subject > SUBJECT_SAMPLES) continue;
        lane->is_first = !led[lane->utid];
        led[lane->utid] = true;
    }
    return lanes;
}

int64_t lanes_start_ts(const Export *export, LaneVec lanes) {
    int64_t start_ts = export->trace->trace_bounds.start_ts[0];
    for (size_t i = 0; i < lanes.count; i++)
        if (lanes.at[i].rows.count > 0)
            start_ts = MIN(start_ts, trace_cell_named(export->trace, subject_table(lanes.at[i].subject), "ts",
                                                      lanes.at[i].rows.at[0])
                                         .integer);
    return MAX(start_ts, export->context.scope.start_ts);
}

const char *lane_title(const Export *export, const Lane *lane) {
    const Trace *trace = export->trace;
    Arena *arena = export->context.arena;
    if (lane->utid == NONE) return trace_text(trace, lane->name);
    const char *thread = trace->thread.name[lane->utid] ? trace_text(trace, trace->thread.name[lane->utid])
                                                        : thread_label(arena, trace, lane->utid);
    return lane->is_first ? thread : text_format(arena, "%s: %s", thread, trace_text(trace, lane->name));
}
