#include "analysis/slice_stats.h"

#include "analysis/intervals.h"
#include "analysis/tally.h"
#include "base/heap.h"
#include "base/sort.h"
#include "decode/payload/args.h"

/* By track and name, the end of the latest slice that lies in no other of its name. Ends count from INT64_MIN, so 0 is
 * none. An array is several times as fast as a map, and is used unless it would be large. */
typedef struct {
    Map indexes;
    VEC(uint64_t) ends;
    size_t name_count; /* 0 if `indexes` is used */
} OuterEnds;

static inline uint64_t *outer_end_at(OuterEnds *outers, uint32_t track, uint32_t name) {
    if (LIKELY(outers->name_count)) return &outers->ends.at[track * outers->name_count + name];
    uint32_t *index = map_at(&outers->indexes, track, name);
    *index = MIN(*index, (uint32_t)outers->ends.count);
    return VEC_AT(outers->indexes.arena, &outers->ends, *index);
}

static void wall_durs_find(Arena *scratch, const SliceChoice *choice, IndexVec rows, const uint32_t *indexes_plus_1,
                           SliceStatsVec names) {
    const SliceTable slices = *choice->slices;
    const Scope scope = choice->scope;
    int64_t *covered_ts = ARENA_ARRAY(scratch, int64_t, names.count);
    for (size_t i = 0; i < names.count; i++) covered_ts[i] = INT64_MIN;
    VEC_EACH(const uint32_t, row, rows) {
        uint32_t index = indexes_plus_1[slices.name[*row]] - 1;
        int64_t ts = MAX(slices.ts[*row], scope.start_ts),
                end_ts = ts + scope_clip(&scope, slices.ts[*row], slices.dur[*row]);
        names.at[index].wall_dur += span_dur((Span){MAX(ts, covered_ts[index]), end_ts});
        covered_ts[index] = MAX(covered_ts[index], end_ts);
    }
}

/* Only a name that comes at several depths can lie inside itself. */
static void outer_durs_find(Arena *scratch, const Trace *trace, Scope scope, IndexVec rows, SliceStatsVec names) {
    enum { MOST_ARRAY_ENDS = 1 << 20 };
    const SliceTable slices = trace->slice;
    uint32_t *numbers = ARENA_ARRAY(scratch, uint32_t, strings_count(&trace->strings)), count = 1;
    VEC_EACH(const SliceStats, stats, names) {
        if (stats->least_depth < stats->most_depth && stats->wall_dur < stats->total_dur)
            numbers[stats->name] = count++;
    }
    int64_t *nested_durs = ARENA_ARRAY(scratch, int64_t, count);
    OuterEnds outers = {{scratch}};
    size_t cells = (size_t)count * trace->track.table.count;
    if (cells <= MOST_ARRAY_ENDS) outers.ends.at = ARENA_ARRAY(scratch, uint64_t, cells), outers.name_count = count;
    for (size_t i = 0; count > 1 && i < rows.count; i++) {
        uint32_t row = rows.at[i], number = numbers[slices.name[row]];
        if (number == 0) continue;
        uint64_t *end = outer_end_at(&outers, slices.track_id[row], number),
                 start = (uint64_t)slices.ts[row] - (uint64_t)INT64_MIN;
        uint64_t is_nested = -(uint64_t)(start < *end); /* a mask, since a branch would often be missed */
        nested_durs[number] += (int64_t)is_nested & scope_clip(&scope, slices.ts[row], slices.dur[row]);
        *end = (*end & is_nested) | ((start + (uint64_t)slices.dur[row]) & ~is_nested);
    }
    VEC_EACH(SliceStats, stats, names) stats->outer_dur = stats->total_dur - nested_durs[numbers[stats->name]];
}

/* Keeps the names that may be among the first `limit`. An outer time lies between the self time and the total. */
static void contenders_keep(Arena *scratch, SliceStatsVec *all, size_t limit) {
    if (all->count <= limit) return;
    int64_t *self_durs = ARENA_ARRAY(scratch, int64_t, all->count);
    for (size_t i = 0; i < all->count; i++) self_durs[i] = MIN(all->at[i].self_dur, all->at[i].total_dur);
    sort_ints(scratch, self_durs, all->count);
    int64_t least_dur = limit ? self_durs[all->count - limit] : INT64_MAX;
    size_t kept = 0;
    VEC_EACH(const SliceStats, stats, *all) {
        if (stats->total_dur >= least_dur) all->at[kept++] = *stats;
    }
    all->count = kept;
}

static SliceNames names_of(const AnalysisContext *context, SliceFilter filter, bool all_categories) {
    AnalysisContext working = *context;
    Arena *scratch = working.arena = arena_new(context->arena);
    SliceChoice choice = slice_choice_new(&working, filter, all_categories);
    SliceStatsVec all = slice_totals(&working, &choice);
    SliceNames names = {.omitted = all.count - MIN(all.count, context->limit)};
    contenders_keep(scratch, &all, context->limit);
    const uint32_t *indexes_plus_1 = slice_names_index(scratch, context->trace, all);
    IndexVec rows = slices_of_names(scratch, &choice, indexes_plus_1);
    wall_durs_find(scratch, &choice, rows, indexes_plus_1, all);
    outer_durs_find(scratch, context->trace, choice.scope, rows, all);
    arena_release(scratch, rows.at);
    int64_t *outer_durs = ARENA_ARRAY(scratch, int64_t, all.count);
    for (uint32_t i = 0; i < all.count; i++) outer_durs[i] = all.at[i].outer_dur;
    IndexVec order = order_descending(scratch, outer_durs, all.count);
    for (size_t i = 0; i < MIN(order.count, context->limit); i++)
        *VEC_ADD(context->arena, &names.names) = all.at[order.at[i]];
    slice_percentiles_find(&working, &choice, names.names);
    arena_free(scratch);
    return names;
}

SliceNames slice_names(const AnalysisContext *context, SliceFilter filter) { return names_of(context, filter, false); }

ResultTable *slice_stats_names(const AnalysisContext *context, SliceFilter filter) {
    static const ResultColumn columns[] = {{"count", UNIT_COUNT},
                                           {"total_dur", UNIT_DUR, SHOW_DETAIL},
                                           {"outer_dur", UNIT_DUR, .heading = "total"},
                                           {"self_dur", UNIT_DUR},
                                           {"wall_dur", UNIT_DUR},
                                           {"wall_share", UNIT_SHARE, SHOW_DETAIL},
                                           {"min_dur", UNIT_DUR},
                                           {"p50_dur", UNIT_DUR},
                                           {"p95_dur", UNIT_DUR},
                                           {"p99_dur", UNIT_DUR},
                                           {"max_dur", UNIT_DUR},
                                           {"max_ts", UNIT_TS, SHOW_DETAIL},
                                           {"category", UNIT_NONE, SHOW_DETAIL},
                                           {"name"}};
    const Trace *trace = context->trace;
    SliceNames names = slice_names(context, filter);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    result->omitted = names.omitted;
    for (size_t i = 0; i < names.names.count; i++) {
        const SliceStats *stats = &names.names.at[i];
        RESULT_ADD(result, value_int(stats->count), value_int(stats->total_dur), value_int(stats->outer_dur),
                   value_int(stats->self_dur), value_int(stats->wall_dur),
                   value_ratio(stats->wall_dur, span_dur(scope_span(trace))), value_int(stats->durs[MIN_DUR]),
                   value_int(stats->durs[P50_DUR]), value_int(stats->durs[P95_DUR]), value_int(stats->durs[P99_DUR]),
                   value_int(stats->durs[MAX_DUR]), value_int(trace->slice.ts[stats->longest]),
                   trace_str(trace, stats->category), trace_str(trace, stats->name));
    }
    return result;
}

/* As many as the context's limit, longest first. `*others` gets the number of the rest. */
static IndexVec slices_longest(const AnalysisContext *context, SliceFilter filter, size_t *others) {
    SliceChoice choice = slice_choice_new(context, filter, false);
    const int64_t *durs = choice.slices->dur;
    VEC(HeapItem) kept = {0}; /* a heap, in which the later of two equal ones leaves first */
    size_t count = 0;
    EACH_CHOSEN_SLICE(row, choice) {
        if (count++ < context->limit) {
            VEC_RESERVE(context->arena, &kept, count);
            heap_push(kept.at, kept.count++, (HeapItem){durs[row], ~row});
        } else if (kept.count > 0 && durs[row] > kept.at[0].key) {
            heap_sink(kept.at, kept.count, 0, (HeapItem){durs[row], ~row});
        }
    }
    IndexVec rows = {ARENA_ARRAY(context->arena, uint32_t, kept.count), kept.count};
    for (size_t left = kept.count; left-- > 0;) {
        rows.at[left] = ~kept.at[0].rank;
        heap_sink(kept.at, left, 0, kept.at[left]);
    }
    *others = count - rows.count;
    return rows;
}

ResultTable *slice_stats_longest(const AnalysisContext *context, SliceFilter filter) {
    static const ResultColumn columns[] = {
        {"id", UNIT_NONE, SHOW_DETAIL}, {"ts", UNIT_TS}, {"dur", UNIT_DUR}, {"self_dur", UNIT_DUR}, THREAD_CELLS_DECL,
        {"repaired", UNIT_BOOL},        {"name"},        {"args"}};
    const Trace *trace = context->trace;
    const SliceTable *slices = &trace->slice;
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    IndexVec rows = slices_longest(context, filter, &result->omitted);
    Payload payload;
    payload_init(&payload, context->arena);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i], utid = trace->track.utid[slices->track_id[row]];
        RESULT_ADD(result, value_id(row), value_int(slices->ts[row]), value_int(slices->dur[row]),
                   value_int(slices->self_dur[row]), THREAD_CELLS(trace, utid), value_int(slices->repaired[row]),
                   trace_str(trace, slices->name[row]), args_json(&payload, trace, slices->arg_set_id[row]));
    }
    return result;
}

ResultTable *slice_stats_intervals(const AnalysisContext *context, SliceFilter filter, int64_t interval_ns) {
    static const ResultColumn columns[] = {INTERVAL_CELLS_DECL,
                                           {"count", UNIT_COUNT, .heading = "started"},
                                           {"wall_dur", UNIT_DUR, .heading = "under way"}};
    const SliceTable *slices = &context->trace->slice;
    SliceChoice choice = slice_choice_new(context, filter, false);
    Intervals intervals = intervals_new(context, interval_ns, 0);
    int64_t *counts = ARENA_ARRAY(context->arena, int64_t, intervals.count), next_ts = INT64_MIN;
    Coverage covered = {0};
    Span run = {INT64_MIN, INT64_MIN}; /* not yet in `covered` */
    size_t index = 0;
    EACH_CHOSEN_SLICE(row, choice) {
        int64_t ts = slices->ts[row];
        if (UNLIKELY(ts >= next_ts))
            next_ts = intervals_span(&intervals, index = intervals_index(&intervals, ts)).end_ts;
        counts[index] += ts >= intervals.whole.start_ts;
        if (ts > run.end_ts) coverage_add(context->arena, &covered, run), run.start_ts = ts;
        run.end_ts = MAX(run.end_ts, ts + slices->dur[row]);
    }
    coverage_add(context->arena, &covered, run);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < intervals.count && next_ts != INT64_MIN; i++) {
        Span span = intervals_span(&intervals, i);
        RESULT_ADD(result, INTERVAL_CELLS(span), value_int(counts[i]), value_int(coverage_within(&covered, span)));
    }
    return result;
}

/* Fills `slice_summary` from all slices in scope. */
void slice_stats_tabulate(Trace *trace) {
    AnalysisContext context = context_new(arena_new(trace->arena), trace);
    SliceNames names = names_of(&context, ALL_SLICES, true);
    SliceSummaryTable *rows = &trace->slice_summary;
    for (size_t i = 0; i < names.names.count; i++) {
        const SliceStats *stats = &names.names.at[i];
        uint32_t row = slice_summary_add(rows);
        rows->name[row] = stats->name;
        rows->count[row] = stats->count;
        rows->total_dur[row] = stats->total_dur;
        rows->outer_dur[row] = stats->outer_dur;
        rows->self_dur[row] = stats->self_dur;
        rows->wall_dur[row] = stats->wall_dur;
        rows->min_dur[row] = stats->durs[MIN_DUR];
        rows->p50_dur[row] = stats->durs[P50_DUR];
        rows->p95_dur[row] = stats->durs[P95_DUR];
        rows->p99_dur[row] = stats->durs[P99_DUR];
        rows->max_dur[row] = stats->durs[MAX_DUR];
    }
    arena_free(context.arena);
}
