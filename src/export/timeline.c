#include "export/timeline.h"

#include <inttypes.h>

#include "analysis/labels.h"
#include "model/slices.h"

/* Only those with both ends in scope. */
static Arrows arrows_of(const Export *export, const Table *table, const uint32_t *from, const uint32_t *to,
                        uint32_t count) {
    Arena *arena = export->context.arena;
    const RowScope *scope = row_scope_new(arena, export->trace, table);
    const int64_t *ts = table_cells_named(table, "ts");
    Arrows arrows = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (!row_scope_has(scope, from[i]) || !row_scope_has(scope, to[i]) || ts[from[i]] == NULL_INT ||
            ts[to[i]] == NULL_INT)
            continue;
        *VEC_ADD(arena, &arrows.from) = from[i];
        *VEC_ADD(arena, &arrows.to) = to[i];
    }
    if (arrows.from.count == 0) return arrows;
    arrows.leaving = groups_of(arena, arrows.from.at, NULL, arrows.from.count, table->count);
    arrows.reaching = groups_of(arena, arrows.to.at, NULL, arrows.to.count, table->count);
    return arrows;
}

static const uint32_t *next_sched_slices_of(Arena *arena, const Trace *trace) {
    const SchedTable *sched_slices = &trace->sched;
    uint32_t *next_plus_1 = ARENA_ARRAY(arena, uint32_t, sched_slices->table.count);
    Map latest = {arena}; /* by source and core */
    for (uint32_t row = 0; row < sched_slices->table.count; row++) {
        if (sched_slices->utid[row] == NONE) continue;
        uint32_t *last = map_at(&latest, trace->process.source_id[trace->thread.upid[sched_slices->utid[row]]],
                                sched_slices->cpu[row]);
        if (*last != NONE) next_plus_1[*last] = row + 1;
        *last = row;
    }
    return next_plus_1;
}

/* A counter log may start before the trace that it goes with. */
static Span timeline_span(const Export *export, const ExportTimeline *timeline) {
    const Trace *trace = export->trace;
    Span span = {trace->trace_bounds.start_ts[0], trace->trace_bounds.end_ts[0]};
    for (size_t i = 0; i < timeline->counter_tracks.count; i++)
        span.start_ts = MIN(span.start_ts, timeline->counter_tracks.at[i].points.at[0].ts);
    span.start_ts = MIN(span.start_ts, lanes_start_ts(export, timeline->lanes));
    return span;
}

ExportTimeline export_timeline_new(Export *export, Subjects exported_otherwise, int64_t most_ts) {
    const Subjects lanes = subjects_with_lanes();
    const Trace *trace = export->trace;
    export_take(export, lanes | SUBJECT_BIT(DEPENDENCIES) | SUBJECT_BIT(FLOWS) | SUBJECT_BIT(READINGS));
    ExportTimeline timeline = {
        lanes_find(export, lanes & ~exported_otherwise),
        counter_tracks_find(export),
        arrows_of(export, &trace->slice.table, trace->flow.slice_out, trace->flow.slice_in, trace->flow.table.count),
        arrows_of(export, &trace->task.table, trace->task_edge.from_id, trace->task_edge.to_id,
                  trace->task_edge.table.count),
        ids_new(export->context.arena, trace),
        walker_new(export->context.arena, export),
        groups_of(export->context.arena, trace->task_run.task_id, NULL, trace->task_run.table.count,
                  trace->task.table.count),
        tracks_of_threads(export->context.arena, trace),
        exported_otherwise & SUBJECT_BIT(SCHED) ? NULL : next_sched_slices_of(export->context.arena, trace)};
    export->written.of[SUBJECT_FLOWS] = (int64_t)timeline.flows.from.count;
    export->written.of[SUBJECT_DEPENDENCIES] = (int64_t)timeline.dependencies.from.count;
    Span span = timeline_span(export, &timeline);
    if (span.start_ts >= 0 && span.end_ts <= most_ts) return timeline;
    timeline.origin_ts = span.start_ts;
    export_note(export, text_format(export->context.arena,
                                    "times count from %" PRId64
                                    " ns on the trace's clock, so that the format holds them exactly",
                                    span.start_ts));
    return timeline;
}

void timeline_arrows(const ExportTimeline *timeline, const Lane *lane, const Piece *piece,
                     void (*visit)(void *self, uint64_t number, bool leaves), void *self) {
    bool of_tasks = lane->subject == SUBJECT_TASKS;
    const Arrows *arrows = of_tasks ? &timeline->dependencies : &timeline->flows;
    if (arrows->from.count == 0 || (!of_tasks && subject_table(lane->subject) != TABLE_SLICE)) return;
    for (int leaves = false; leaves <= true; leaves++) {
        Groups ends = leaves ? arrows->leaving : arrows->reaching;
        for (uint32_t i = ends.starts[piece->row]; i < ends.starts[piece->row + 1]; i++)
            visit(self, 1 + ends.rows[i] + (of_tasks ? timeline->flows.from.count : 0), leaves);
    }
}

const char *timeline_process_name(const Export *export, uint32_t upid) {
    const Trace *trace = export->trace;
    if (upid == NONE) return "Machine";
    return trace->process.name[upid] ? trace_text(trace, trace->process.name[upid])
                                     : process_label(export->context.arena, trace, upid);
}
