#include "analysis/dotnet/gc_stats.h"

#include "analysis/dotnet/allocation_stats.h"
#include "analysis/dotnet/snapshot_collections.h"
#include "analysis/intervals.h"
#include "analysis/tally.h"
#include "base/sort.h"
#include "model/java.h"

/* By row: the part of its pauses that is in scope; NULL_INT if it has none there. */
static const int64_t *pauses_in_scope(const AnalysisContext *context) {
    const GcPauseTable *pauses = &context->trace->gc_pause;
    int64_t *durs = ARENA_ARRAY(context->arena, int64_t, context->trace->gc.table.count);
    for (uint32_t row = 0; row < context->trace->gc.table.count; row++) durs[row] = NULL_INT;
    for (uint32_t row = 0; row < pauses->table.count; row++)
        if (pauses->gc_id[row] != NONE && scope_meets(&context->scope, pauses->ts[row], pauses->dur[row]))
            int_accumulate(&durs[pauses->gc_id[row]], scope_clip(&context->scope, pauses->ts[row], pauses->dur[row]));
    return durs;
}

static IndexVec collections_chosen(const AnalysisContext *context, CollectionFilter filter) {
    const GcTable *gcs = &context->trace->gc;
    const int64_t *paused = pauses_in_scope(context);
    IndexVec rows = {0};
    for (uint32_t row = 0; row < gcs->table.count; row++)
        if (scope_has_process(&context->scope, gcs->upid[row]) &&
            (filter == ALL_COLLECTIONS || !collection_is_for_snapshot(context->trace, row)) &&
            (paused[row] != NULL_INT || scope_meets(&context->scope, gcs->ts[row], gcs->dur[row])))
            *VEC_ADD(context->arena, &rows) = row;
    return rows;
}

/* A process's totals while they are added up. */
typedef struct {
    GcTotals totals;
    int64_t grown_bytes, last_size;
    bool compared; /* `grown_bytes` has had two collections to compare */
} ProcessSum;

static void process_add_collection(Arena *arena, ProcessSum *process, const GcTable *gcs, uint32_t row,
                                   int64_t pause_dur) {
    GcTotals *totals = &process->totals;
    if (totals->count++ == 0)
        totals->pause_dur = totals->peak_size = totals->heap_count = process->last_size = NULL_INT;
    if (gcs->generation[row] != NULL_U8) totals->by_generation[gcs->generation[row]]++;
    totals->background += gcs->kind[row] == GC_BACKGROUND;
    int_accumulate(&totals->pause_dur, pause_dur);
    if (gcs->pause_dur[row] != NULL_INT) *VEC_ADD(arena, &totals->pauses) = gcs->pause_dur[row];
    totals->peak_size = MAX(totals->peak_size, MAX(gcs->size_before[row], gcs->size_after[row]));
    if (gcs->heap_count[row] != NONE) totals->heap_count = MAX(totals->heap_count, gcs->heap_count[row]);
    if (gcs->kind[row] == GC_BACKGROUND) return;
    if (gcs->size_before[row] != NULL_INT && process->last_size != NULL_INT) {
        process->grown_bytes += MAX(gcs->size_before[row] - process->last_size, 0);
        process->compared = true;
    }
    process->last_size = gcs->size_after[row];
}

GcTotalsVec gc_totals(const AnalysisContext *context, CollectionFilter filter) {
    Arena *arena = context->arena;
    const Trace *trace = context->trace;
    const GcPauseTable *pauses = &trace->gc_pause;
    ProcessSum *processes = ARENA_ARRAY(arena, ProcessSum, trace->process.table.count);
    AnalysisContext all_threads = context_for_all_threads(context);
    IndexVec rows = collections_chosen(context, filter),
             allocations = allocations_chosen(&all_threads, ALL_ALLOCATIONS);
    const int64_t *paused = pauses_in_scope(context);
    for (size_t i = 0; i < rows.count; i++)
        process_add_collection(arena, &processes[trace->gc.upid[rows.at[i]]], &trace->gc, rows.at[i],
                               paused[rows.at[i]]);
    for (uint32_t row = 0; row < pauses->table.count; row++) {
        ProcessSum *process = &processes[pauses->upid[row]];
        uint32_t gc = pauses->gc_id[row];
        /* Server GC can shrink to one heap, but still collects on threads of its own. */
        process->totals.is_server |= gc != NONE && trace->gc.kind[gc] == GC_BLOCKING && trace->gc.complete[gc] &&
                                     pauses->ts[row] == trace->gc.pause_ts[gc] &&
                                     trace->gc.utid[gc] != pauses->utid[row];
    }
    int64_t *allocated = ARENA_ARRAY(arena, int64_t, trace->process.table.count);
    for (size_t i = 0; i < allocations.count; i++)
        allocated[thread_process(trace, trace->allocation.utid[allocations.at[i]])] +=
            int_or(trace->allocation.bytes[allocations.at[i]], 0);
    GcTotalsVec all = {0};
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++) {
        const ProcessSum *process = &processes[upid];
        if (process->totals.count == 0) continue;
        GcTotals *totals = VEC_ADD(arena, &all);
        *totals = process->totals;
        totals->upid = upid;
        totals->is_server |= totals->heap_count > 1;
        /* With no allocation events, the heap's growth between collections is the next best measure. */
        totals->allocated_bytes = allocated[upid]     ? allocated[upid]
                                  : process->compared ? process->grown_bytes
                                                      : NULL_INT;
        sort_ints(arena, totals->pauses.at, totals->pauses.count);
    }
    return all;
}

/* Java's generations have names. */
static Value generation_cell(const Trace *trace, bool is_java, uint32_t gc) {
    return is_java ? value_text(generation_name(trace, gc)) : CELL(trace, gc, generation, gc);
}

static Value kind_cell(const Trace *trace, bool is_java, uint32_t gc) {
    if (!is_java || trace->gc.kind[gc] == NULL_U8) return CELL(trace, gc, kind, gc);
    return value_text(trace->gc.kind[gc] == GC_BACKGROUND ? "concurrent" : "stop-the-world");
}

/* In Java, the family of its collectors. */
static const char *mode_of(const Trace *trace, const GcTotals *totals) {
    static const char *const families[][2] = {{"G1", "G1*"},        {"Parallel", "Parallel*"},
                                              {"Serial", "DefNew"}, {"CMS", "ParNew,ConcurrentMarkSweep"},
                                              {"ZGC", "Z*"},        {"Shenandoah", "Shenandoah*"}};
    if (!process_is_java(trace, totals->upid)) return totals->is_server ? "server" : "workstation";
    for (uint32_t row = 0; row < trace->gc.table.count; row++)
        for (size_t i = 0; i < COUNT_OF(families) && trace->gc.upid[row] == totals->upid; i++)
            if (pattern_matches(families[i][1], trace_text(trace, trace->gc.collector[row]))) return families[i][0];
    return NULL;
}

ResultTable *gc_stats_summary(const AnalysisContext *context) {
    static const ResultColumn columns[] = {PROCESS_CELLS_DECL,
                                           {"mode"},
                                           {"heaps", UNIT_COUNT, SHOW_DETAIL},
                                           {"collections", UNIT_COUNT, .heading = "count"},
                                           {"gen0", UNIT_COUNT, SHOW_DETAIL},
                                           {"gen1", UNIT_COUNT, SHOW_DETAIL},
                                           {"gen2", UNIT_COUNT},
                                           {"background", UNIT_COUNT, SHOW_DETAIL},
                                           {"run_dur", UNIT_DUR, SHOW_DETAIL},
                                           {"pause_dur", UNIT_DUR},
                                           {"paused_share", UNIT_SHARE, .heading = "of run"},
                                           {"p50_dur", UNIT_DUR},
                                           {"p95_dur", UNIT_DUR},
                                           {"p99_dur", UNIT_DUR},
                                           {"max_dur", UNIT_DUR},
                                           {"peak_size", UNIT_BYTES, SHOW_DETAIL},
                                           {"allocated_bytes", UNIT_BYTES, SHOW_DETAIL},
                                           {"bytes_per_second", UNIT_BYTES_PER_SECOND, .heading = "allocation"}};
    GcTotalsVec all = gc_totals(context, ALL_COLLECTIONS);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    if (trace_is_java(context->trace)) result->columns[result_column(result, "gen2")].heading = "old or full";
    VEC_EACH(const GcTotals, gc, all) {
        int64_t run_dur = run_dur_of(context, gc->upid);
        RESULT_ADD(result, PROCESS_CELLS(context->trace, gc->upid), value_text(mode_of(context->trace, gc)),
                   value_int(gc->heap_count), value_int(gc->count), value_int(gc->by_generation[0]),
                   value_int(gc->by_generation[1]), value_int(gc->by_generation[2]), value_int(gc->background),
                   value_int(run_dur), value_int(gc->pause_dur), value_ratio(gc->pause_dur, run_dur),
                   value_int(percentile_of(gc->pauses, 50)), value_int(percentile_of(gc->pauses, 95)),
                   value_int(percentile_of(gc->pauses, 99)), value_int(percentile_of(gc->pauses, 100)),
                   value_int(gc->peak_size), value_int(gc->allocated_bytes),
                   value_per_second(gc->allocated_bytes, run_dur));
    }
    return result;
}

/* By generation, and then by reason or kind. The first extra is the bytes promoted. */
static Tally collections_tally(const AnalysisContext *context, CollectionFilter filter, bool by_reason) {
    const GcTable *gcs = &context->trace->gc;
    IndexVec rows = collections_chosen(context, filter);
    Tally tally = tally_new(context->arena);
    const int64_t *paused = pauses_in_scope(context);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        uint32_t generation = gcs->generation[row] * 2u + (gcs->collector[row] && gcs->kind[row] == GC_BLOCKING);
        uint64_t key = pair_key(generation, by_reason ? gcs->reason[row] : gcs->kind[row]);
        int_accumulate(&tally_add(&tally, key, paused[row], row)->extra[0], gcs->promoted_bytes[row]);
    }
    tally_sort(&tally, by_reason ? TALLY_BY_SUM : TALLY_BY_KEY);
    return tally;
}

Tally collections_by_reason(const AnalysisContext *context, CollectionFilter filter) {
    return collections_tally(context, filter, true);
}

static ResultTable *generations_result(const AnalysisContext *context, bool by_reason) {
    const ResultColumn columns[] = {{"generation", .heading = "gen"},
                                    {by_reason ? "reason" : "kind"},
                                    {"count", UNIT_COUNT},
                                    {"pause_dur", UNIT_DUR},
                                    {"share", UNIT_SHARE},
                                    {"mean_dur", UNIT_DUR},
                                    {"max_dur", UNIT_DUR},
                                    {"promoted_bytes", UNIT_BYTES}};
    const Trace *trace = context->trace;
    bool is_java = trace_is_java(trace);
    Tally tally = collections_tally(context, ALL_COLLECTIONS, by_reason);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        RESULT_ADD(result, generation_cell(trace, is_java, group->max_row),
                   by_reason ? CELL(trace, gc, reason, group->max_row) : kind_cell(trace, is_java, group->max_row),
                   value_int(group->count), value_int(group->sum), value_ratio(group->sum, tally.sum),
                   group_mean(group), value_int(group->max), value_int(group->extra[0]));
    }
    return result;
}

ResultTable *gc_stats_generations(const AnalysisContext *context) { return generations_result(context, false); }

ResultTable *gc_stats_reasons(const AnalysisContext *context) { return generations_result(context, true); }

/* By collection and then generation: 1 + the row of `gc_generation`, or 0. */
static const uint32_t *generation_rows(const AnalysisContext *context) {
    const GcGenerationTable *generations = &context->trace->gc_generation;
    uint32_t *rows = ARENA_ARRAY(context->arena, uint32_t, (size_t)context->trace->gc.table.count * GENERATION_COUNT);
    for (uint32_t row = 0; row < generations->table.count; row++)
        rows[(size_t)generations->gc_id[row] * GENERATION_COUNT + generations->generation[row]] = row + 1;
    return rows;
}

#define SIZE_COLUMNS(name, heading, show) \
    {name "_before", UNIT_BYTES, show, heading}, { name "_after", UNIT_BYTES, show, "after" }
#define SIZE_CELLS_DECL(show) \
    SIZE_COLUMNS("gen0", "gen 0", show), SIZE_COLUMNS("gen1", "gen 1", show), SIZE_COLUMNS("gen2", "gen 2", show), \
        SIZE_COLUMNS("loh", "large", show), SIZE_COLUMNS("poh", "pinned", show)
#define SIZE_PAIR(trace, row_plus_1) \
    value_int((row_plus_1) ? (trace)->gc_generation.size_before[(row_plus_1)-1] : NULL_INT), \
        value_int((row_plus_1) ? (trace)->gc_generation.size_after[(row_plus_1)-1] : NULL_INT)
#define SIZE_CELLS(trace, sizes) \
    SIZE_PAIR(trace, (sizes)[0]), SIZE_PAIR(trace, (sizes)[1]), SIZE_PAIR(trace, (sizes)[2]), \
        SIZE_PAIR(trace, (sizes)[3]), SIZE_PAIR(trace, (sizes)[4])

static ResultTable *collections_result(const AnalysisContext *context, IndexVec rows) {
    static const ResultColumn columns[] = {{"id", UNIT_NONE, SHOW_DETAIL},
                                           {"pid", UNIT_NONE, SHOW_SEVERAL},
                                           {"number", .heading = "#"},
                                           {"tid", UNIT_NONE, SHOW_DETAIL},
                                           {"ts", UNIT_TS},
                                           {"dur", UNIT_DUR, SHOW_DETAIL},
                                           {"generation", .heading = "gen"},
                                           {"reason"},
                                           {"kind"},
                                           {"pause_dur", UNIT_DUR},
                                           {"suspend_dur", UNIT_DUR},
                                           {"restart_dur", UNIT_DUR},
                                           {"size_before", UNIT_BYTES, .heading = "before"},
                                           {"size_after", UNIT_BYTES, .heading = "after"},
                                           {"promoted_bytes", UNIT_BYTES},
                                           SIZE_CELLS_DECL(SHOW_DETAIL),
                                           {"compacted", UNIT_BOOL, SHOW_DETAIL},
                                           {"complete", UNIT_BOOL, SHOW_DETAIL},
                                           {"partial", UNIT_BOOL, .heading = "seen in part"}};
    const Trace *trace = context->trace;
    const GcTable *gcs = &trace->gc;
    bool is_java = trace_is_java(trace);
    const uint32_t *size_rows = generation_rows(context);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        const uint32_t *sizes = size_rows + (size_t)row * GENERATION_COUNT;
        RESULT_ADD(result, value_id(row), value_int(trace->process.pid[gcs->upid[row]]), value_int(gcs->number[row]),
                   thread_tid(trace, gcs->utid[row]), value_int(gcs->ts[row]), value_int(gcs->dur[row]),
                   generation_cell(trace, is_java, row), trace_str(trace, gcs->reason[row]),
                   kind_cell(trace, is_java, row), value_int(gcs->pause_dur[row]), value_int(gcs->suspend_dur[row]),
                   value_int(gcs->restart_dur[row]), value_int(gcs->size_before[row]), value_int(gcs->size_after[row]),
                   value_int(gcs->promoted_bytes[row]), SIZE_CELLS(trace, sizes), CELL(trace, gc, compacted, row),
                   value_int(gcs->complete[row]), value_int(!gcs->complete[row]));
    }
    return result;
}

ResultTable *gc_stats_collections(const AnalysisContext *context) {
    return collections_result(context, collections_chosen(context, ALL_COLLECTIONS));
}

ResultTable *gc_stats_sizes(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"id", UNIT_NONE, SHOW_DETAIL},
                                           {"pid", UNIT_NONE, SHOW_SEVERAL},
                                           {"number", .heading = "#"},
                                           SIZE_CELLS_DECL(SHOW_ALWAYS)};
    const Trace *trace = context->trace;
    const uint32_t *size_rows = generation_rows(context);
    IndexVec rows = collections_chosen(context, ALL_COLLECTIONS);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        if (process_is_java(trace, trace->gc.upid[row])) continue;
        RESULT_ADD(result, value_id(row), value_int(trace->process.pid[trace->gc.upid[row]]),
                   value_int(trace->gc.number[row]), SIZE_CELLS(trace, size_rows + (size_t)row * GENERATION_COUNT));
    }
    return result;
}

ResultTable *gc_stats_ranges(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"id", UNIT_NONE, SHOW_DETAIL},
                                           {"pid", UNIT_NONE, SHOW_SEVERAL},
                                           {"tid"},
                                           {"number", .heading = "#"},
                                           {"generation", .heading = "gen"},
                                           {"size_before", UNIT_BYTES, .heading = "used before"},
                                           {"size_after", UNIT_BYTES, .heading = "after"},
                                           {"reserved_before", UNIT_BYTES},
                                           {"reserved_after", UNIT_BYTES, .heading = "after"},
                                           {"promoted_bytes", UNIT_BYTES}};
    const Trace *trace = context->trace;
    const GcTable *gcs = &trace->gc;
    const GcGenerationTable *ranges = &trace->gc_generation;
    IndexVec chosen = collections_chosen(context, ALL_COLLECTIONS);
    const uint32_t *range_rows = generation_rows(context);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < chosen.count * GENERATION_COUNT; i++) {
        uint32_t gc = chosen.at[i / GENERATION_COUNT],
                 row = range_rows[(size_t)gc * GENERATION_COUNT + i % GENERATION_COUNT] - 1;
        if (row != NONE)
            RESULT_ADD(result, value_id(gc), value_int(trace->process.pid[gcs->upid[gc]]),
                       thread_tid(trace, gcs->utid[gc]), value_int(gcs->number[gc]), value_int(ranges->generation[row]),
                       value_int(ranges->size_before[row]), value_int(ranges->size_after[row]),
                       value_int(ranges->reserved_before[row]), value_int(ranges->reserved_after[row]),
                       value_int(ranges->promoted_bytes[row]));
    }
    return result;
}

IndexVec collections_longest(const AnalysisContext *context, CollectionFilter filter) {
    IndexVec rows = collections_chosen(context, filter);
    rows_sort_descending(context->arena, &rows, context->trace->gc.pause_dur);
    return rows;
}

ResultTable *gc_stats_longest(const AnalysisContext *context) {
    return collections_result(context, collections_longest(context, ALL_COLLECTIONS));
}

ResultTable *gc_stats_intervals(const AnalysisContext *context, int64_t interval_ns) {
    static const ResultColumn columns[] = {{"ts", UNIT_TS},
                                           {"dur", UNIT_DUR, SHOW_DETAIL},
                                           {"collections", UNIT_COUNT},
                                           {"pause_dur", UNIT_DUR},
                                           {"paused_share", UNIT_SHARE, .heading = "paused"}};
    const GcPauseTable *pauses = &context->trace->gc_pause;
    Intervals intervals = intervals_new(context, interval_ns, 0);
    IndexVec rows = collections_chosen(context, ALL_COLLECTIONS);
    int64_t *counts = ARENA_ARRAY(context->arena, int64_t, intervals.count);
    for (size_t i = 0; i < rows.count; i++) intervals_count(&intervals, counts, context->trace->gc.ts[rows.at[i]]);
    Coverage paused = {0};
    for (uint32_t row = 0; row < pauses->table.count; row++)
        if (pauses->gc_id[row] != NONE && scope_has_process(&context->scope, pauses->upid[row]))
            coverage_add(context->arena, &paused, (Span){pauses->ts[row], pauses->ts[row] + pauses->dur[row]});
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < intervals.count && rows.count > 0; i++) {
        Span span = intervals_span(&intervals, i);
        int64_t pause_dur = coverage_within(&paused, span);
        RESULT_ADD(result, value_int(span.start_ts), value_int(span_dur(span)), value_int(counts[i]),
                   value_int(pause_dur), value_ratio(pause_dur, span_dur(span)));
    }
    return result;
}
