#include "analysis/dotnet/gc_stats.h"

#include "analysis/dotnet/allocation_stats.h"
#include "analysis/intervals.h"
#include "analysis/tally.h"
#include "base/sort.h"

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

static IndexVec collections_chosen(const AnalysisContext *context) {
    const GcTable *gcs = &context->trace->gc;
    const int64_t *paused = pauses_in_scope(context);
    IndexVec rows = {0};
    for (uint32_t row = 0; row < gcs->table.count; row++)
        if (scope_has_process(&context->scope, gcs->upid[row]) &&
            (paused[row] != NULL_INT || scope_meets(&context->scope, gcs->ts[row], gcs->dur[row])))
            *VEC_ADD(context->arena, &rows) = row;
    return rows;
}

typedef struct {
    int64_t count, by_generation[3], background, pause_dur, peak_size, heap_count, grown_bytes, last_size;
    bool server, compared; /* `grown_bytes` has had two collections to compare */
    IntVec pauses;
} Process;

static void process_add_collection(Arena *arena, Process *process, const GcTable *gcs, uint32_t row,
                                   int64_t pause_dur) {
    if (process->count++ == 0)
        process->pause_dur = process->peak_size = process->heap_count = process->last_size = NULL_INT;
    if (gcs->generation[row] != NULL_U8) process->by_generation[gcs->generation[row]]++;
    process->background += gcs->kind[row] == GC_BACKGROUND;
    int_accumulate(&process->pause_dur, pause_dur);
    if (gcs->pause_dur[row] != NULL_INT) *VEC_ADD(arena, &process->pauses) = gcs->pause_dur[row];
    process->peak_size = MAX(process->peak_size, MAX(gcs->size_before[row], gcs->size_after[row]));
    if (gcs->heap_count[row] != NONE) process->heap_count = MAX(process->heap_count, gcs->heap_count[row]);
    if (gcs->kind[row] == GC_BACKGROUND) return;
    if (gcs->size_before[row] != NULL_INT && process->last_size != NULL_INT) {
        process->grown_bytes += MAX(gcs->size_before[row] - process->last_size, 0);
        process->compared = true;
    }
    process->last_size = gcs->size_after[row];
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
    Arena *arena = context->arena;
    const Trace *trace = context->trace;
    const GcPauseTable *pauses = &trace->gc_pause;
    Process *processes = ARENA_ARRAY(arena, Process, trace->process.table.count);
    AnalysisContext all_threads = context_for_all_threads(context);
    IndexVec rows = collections_chosen(context), allocations = allocations_chosen(&all_threads);
    const int64_t *paused = pauses_in_scope(context);
    for (size_t i = 0; i < rows.count; i++)
        process_add_collection(arena, &processes[trace->gc.upid[rows.at[i]]], &trace->gc, rows.at[i],
                               paused[rows.at[i]]);
    for (uint32_t row = 0; row < pauses->table.count; row++) {
        Process *process = &processes[pauses->upid[row]];
        uint32_t gc = pauses->gc_id[row];
        /* Server GC can shrink to one heap, but still collects on threads of its own. */
        process->server |= gc != NONE && trace->gc.kind[gc] == GC_BLOCKING && trace->gc.complete[gc] &&
                           pauses->ts[row] == trace->gc.pause_ts[gc] && trace->gc.utid[gc] != pauses->utid[row];
    }
    int64_t *allocated = ARENA_ARRAY(arena, int64_t, trace->process.table.count);
    for (size_t i = 0; i < allocations.count; i++)
        allocated[thread_process(trace, trace->allocation.utid[allocations.at[i]])] +=
            int_or(trace->allocation.bytes[allocations.at[i]], 0);
    ResultTable *result = RESULT_NEW(arena, columns, context->limit);
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++) {
        Process *process = &processes[upid];
        if (process->count == 0) continue;
        Span run = scope_process_span(trace, upid);
        /* With no allocation events, the heap's growth between collections is the next best measure. */
        int64_t bytes = allocated[upid] ? allocated[upid] : process->compared ? process->grown_bytes : NULL_INT;
        sort_ints(arena, process->pauses.at, process->pauses.count);
        RESULT_ADD(result, PROCESS_CELLS(trace, upid),
                   value_text(process->server || process->heap_count > 1 ? "server" : "workstation"),
                   value_int(process->heap_count), value_int(process->count), value_int(process->by_generation[0]),
                   value_int(process->by_generation[1]), value_int(process->by_generation[2]),
                   value_int(process->background), value_int(span_dur(run)), value_int(process->pause_dur),
                   value_ratio(process->pause_dur, span_dur(run)), value_percentile(process->pauses, 50),
                   value_percentile(process->pauses, 95), value_percentile(process->pauses, 99),
                   value_percentile(process->pauses, 100), value_int(process->peak_size), value_int(bytes),
                   value_per_second(bytes, span_dur(run)));
    }
    return result;
}

static ResultTable *by_generation_and(const AnalysisContext *context, const char *column, TallyOrder order) {
    const ResultColumn columns[] = {{"generation", .heading = "gen"},
                                    {column},
                                    {"count", UNIT_COUNT},
                                    {"pause_dur", UNIT_DUR},
                                    {"share", UNIT_SHARE},
                                    {"mean_dur", UNIT_DUR},
                                    {"max_dur", UNIT_DUR},
                                    {"promoted_bytes", UNIT_BYTES}};
    const Trace *trace = context->trace;
    const GcTable *gcs = &trace->gc;
    Column second = trace_column(trace, &gcs->table, table_find_column(gcs->table.decl, column));
    IndexVec rows = collections_chosen(context);
    Tally tally = tally_new(context->arena);
    const int64_t *paused = pauses_in_scope(context);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        uint64_t key = pair_key(gcs->generation[row], (uint32_t)int_or(column_raw(&second, row), NONE));
        int_accumulate(&tally_add(&tally, key, paused[row], row)->extra[0], gcs->promoted_bytes[row]);
    }
    tally_sort(&tally, order);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        RESULT_ADD(result, cell_of(trace, TABLE_GC, "generation", group->max_row),
                   column_value(&second, group->max_row), value_int(group->count), value_int(group->sum),
                   value_ratio(group->sum, tally.sum), group_mean(group), value_int(group->max),
                   value_int(group->extra[0]));
    }
    return result;
}

ResultTable *gc_stats_generations(const AnalysisContext *context) {
    return by_generation_and(context, "kind", TALLY_BY_KEY);
}

ResultTable *gc_stats_reasons(const AnalysisContext *context) {
    return by_generation_and(context, "reason", TALLY_BY_SUM);
}

/* By collection and then generation: 1 + the row of `gc_generation`, or 0. */
static const uint32_t *generation_rows(const AnalysisContext *context) {
    const GcGenerationTable *generations = &context->trace->gc_generation;
    uint32_t *rows = ARENA_ARRAY(context->arena, uint32_t, (size_t)context->trace->gc.table.count * GENERATION_COUNT);
    for (uint32_t row = 0; row < generations->table.count; row++)
        rows[(size_t)generations->gc_id[row] * GENERATION_COUNT + generations->generation[row]] = row + 1;
    return rows;
}

#define SIZE_COLUMNS(name, heading) \
    {name "_before", UNIT_BYTES, SHOW_DETAIL, heading}, { name "_after", UNIT_BYTES, SHOW_DETAIL, "after" }
#define SIZE_CELLS(generation) \
    value_int(sizes[generation] ? generations->size_before[sizes[generation] - 1] : NULL_INT), \
        value_int(sizes[generation] ? generations->size_after[sizes[generation] - 1] : NULL_INT)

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
                                           SIZE_COLUMNS("gen0", "gen 0"),
                                           SIZE_COLUMNS("gen1", "gen 1"),
                                           SIZE_COLUMNS("gen2", "gen 2"),
                                           SIZE_COLUMNS("loh", "large"),
                                           SIZE_COLUMNS("poh", "pinned"),
                                           {"compacted", UNIT_BOOL, SHOW_DETAIL},
                                           {"complete", UNIT_BOOL, SHOW_DETAIL},
                                           {"partial", UNIT_BOOL, .heading = "seen in part"}};
    const Trace *trace = context->trace;
    const GcTable *gcs = &trace->gc;
    const GcGenerationTable *generations = &trace->gc_generation;
    const uint32_t *size_rows = generation_rows(context);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        const uint32_t *sizes = size_rows + (size_t)row * GENERATION_COUNT;
        RESULT_ADD(result, value_id(row), value_int(trace->process.pid[gcs->upid[row]]), value_int(gcs->number[row]),
                   thread_tid(trace, gcs->utid[row]), value_int(gcs->ts[row]), value_int(gcs->dur[row]),
                   cell_of(trace, TABLE_GC, "generation", row), trace_str(trace, gcs->reason[row]),
                   cell_of(trace, TABLE_GC, "kind", row), value_int(gcs->pause_dur[row]),
                   value_int(gcs->suspend_dur[row]), value_int(gcs->restart_dur[row]), value_int(gcs->size_before[row]),
                   value_int(gcs->size_after[row]), value_int(gcs->promoted_bytes[row]), SIZE_CELLS(0), SIZE_CELLS(1),
                   SIZE_CELLS(2), SIZE_CELLS(3), SIZE_CELLS(4), cell_of(trace, TABLE_GC, "compacted", row),
                   value_int(gcs->complete[row]), value_int(!gcs->complete[row]));
    }
    return result;
}

ResultTable *gc_stats_collections(const AnalysisContext *context) {
    return collections_result(context, collections_chosen(context));
}

ResultTable *gc_stats_sizes(const AnalysisContext *context) {
    const ResultTable *all = gc_stats_collections(context);
    size_t first = result_column(all, "gen0_before"), count = 0;
    size_t picked[3 + 2 * GENERATION_COUNT] = {result_column(all, "id"), result_column(all, "pid"),
                                               result_column(all, "number")};
    ResultColumn columns[COUNT_OF(picked)];
    for (; count < COUNT_OF(picked); count++) {
        if (count >= 3) picked[count] = first + count - 3;
        columns[count] = all->columns[picked[count]];
        if (count >= 3) columns[count].show = SHOW_ALWAYS;
    }
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    result->omitted = all->omitted;
    for (size_t row = 0; row < all->row_count; row++) {
        Value values[COUNT_OF(picked)];
        for (size_t i = 0; i < count; i++) values[i] = result_row(all, row)[picked[i]];
        result_append(result, values, count);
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
    IndexVec chosen = collections_chosen(context);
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

ResultTable *gc_stats_longest(const AnalysisContext *context) {
    IndexVec rows = collections_chosen(context);
    rows_sort_descending(context->arena, &rows, context->trace->gc.pause_dur);
    return collections_result(context, rows);
}

ResultTable *gc_stats_intervals(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"ts", UNIT_TS},
                                           {"dur", UNIT_DUR, SHOW_DETAIL},
                                           {"collections", UNIT_COUNT},
                                           {"pause_dur", UNIT_DUR},
                                           {"paused_share", UNIT_SHARE, .heading = "paused"}};
    const GcPauseTable *pauses = &context->trace->gc_pause;
    Intervals intervals = intervals_new(context, context->interval_ns, 0);
    IndexVec rows = collections_chosen(context);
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
