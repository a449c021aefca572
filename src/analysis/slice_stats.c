#include "analysis/slice_stats.h"

#include "analysis/intervals.h"
#include "analysis/tally.h"
#include "base/heap.h"
#include "base/sort.h"
#include "decode/payload/args.h"

typedef VEC(SliceStats) SliceStatsVec;

/* Takes another pass over the slices, and so is done only for the names within the limit. */
static void percentiles_find(const AnalysisContext *context, SliceChoice choice, SliceStats *shown, size_t count) {
    static const double percents[PERCENTILE_COUNT] = {0, 50, 95, 99, 100};
    const SliceTable *slices = choice.slices;
    size_t total = 0;
    Arena *scratch = arena_new(context->arena);
    int64_t **next = ARENA_ARRAY(scratch, int64_t *, strings_count(&context->trace->strings));
    for (size_t i = 0; i < count; i++) total += (size_t)shown[i].count;
    int64_t *durs = arena_resize(scratch, NULL, total, sizeof *durs);
    for (size_t i = 0; i < count; durs += shown[i++].count) next[shown[i].name] = durs;
    for (uint32_t row = 0; row < slices->table.count; row++)
        if (next[slices->name[row]] && slice_is_chosen(&choice, row)) *next[slices->name[row]]++ = slices->dur[row];
    for (size_t i = 0; i < count; i++)
        select_percentiles(scratch, next[shown[i].name] - shown[i].count, (size_t)shown[i].count, percents,
                           PERCENTILE_COUNT, shown[i].durs);
    arena_free(scratch);
}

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

/* Only a name that comes at several depths can lie inside itself. */
static void nested_take_out(const AnalysisContext *context, SliceChoice choice, SliceStatsVec all) {
    enum { MOST_ARRAY_ENDS = 1 << 20 };
    const SliceTable slices = *choice.slices;
    Arena *scratch = arena_new(context->arena);
    uint32_t *numbers = ARENA_ARRAY(scratch, uint32_t, strings_count(&context->trace->strings)), count = 1;
    for (const SliceStats *stats = all.at; stats && stats < all.at + all.count; stats++)
        if (stats->least_depth < stats->most_depth && stats->wall_dur < stats->total_dur)
            numbers[stats->name] = count++;
    int64_t *nested_durs = ARENA_ARRAY(scratch, int64_t, count);
    OuterEnds outers = {{scratch}};
    size_t cells = (size_t)count * context->trace->track.table.count;
    if (cells <= MOST_ARRAY_ENDS) outers.ends.at = ARENA_ARRAY(scratch, uint64_t, cells), outers.name_count = count;
    for (uint32_t row = 0; count > 1 && row < slices.table.count; row++) {
        uint32_t number = numbers[slices.name[row]];
        if (number == 0 || !slice_is_chosen(&choice, row)) continue;
        uint64_t *end = outer_end_at(&outers, slices.track_id[row], number),
                 start = (uint64_t)slices.ts[row] - (uint64_t)INT64_MIN;
        uint64_t is_nested = -(uint64_t)(start < *end); /* a mask, since a branch would often be missed */
        nested_durs[number] += (int64_t)is_nested & scope_clip(&choice.scope, slices.ts[row], slices.dur[row]);
        *end = (*end & is_nested) | ((start + (uint64_t)slices.dur[row]) & ~is_nested);
    }
    for (SliceStats *stats = all.at; stats && stats < all.at + all.count; stats++)
        stats->outer_dur = stats->total_dur - nested_durs[numbers[stats->name]];
    arena_free(scratch);
}

static SliceNames names_of(const AnalysisContext *context, SliceFilter filter, bool all_categories) {
    Arena *arena = context->arena;
    const SliceTable slices = context->trace->slice;
    SliceChoice choice = slice_choice_new(context, filter, all_categories);
    const int64_t *self_durs = slices_self_in_scope(context);
    uint32_t *indexes_plus_1 = ARENA_ARRAY(arena, uint32_t, strings_count(&context->trace->strings));
    SliceStatsVec all = {0};
    EACH_CHOSEN_SLICE(row, choice) {
        uint32_t *index_plus_1 = &indexes_plus_1[slices.name[row]];
        int64_t ts = MAX(slices.ts[row], choice.scope.start_ts),
                dur = scope_clip(&choice.scope, slices.ts[row], slices.dur[row]);
        if (UNLIKELY(*index_plus_1 == 0)) {
            *VEC_ADD(arena, &all) = (SliceStats){slices.name[row], slices.category[row], .longest = row,
                                                 .least_depth = NONE, .covered_ts = ts};
            *index_plus_1 = (uint32_t)all.count;
        }
        SliceStats *stats = &all.at[*index_plus_1 - 1];
        stats->count++;
        stats->total_dur += dur;
        stats->least_depth = MIN(stats->least_depth, slices.depth[row]);
        stats->most_depth = MAX(stats->most_depth, slices.depth[row]);
        stats->self_dur += self_durs[row];
        stats->wall_dur += span_dur((Span){MAX(ts, stats->covered_ts), ts + dur});
        stats->covered_ts = MAX(stats->covered_ts, ts + dur);
        if (UNLIKELY(slices.dur[row] > stats->durs[MAX_DUR]))
            stats->durs[MAX_DUR] = slices.dur[row], stats->longest = row;
    }
    nested_take_out(context, choice, all);
    int64_t *totals = ARENA_ARRAY(arena, int64_t, all.count);
    for (uint32_t i = 0; i < all.count; i++) totals[i] = all.at[i].outer_dur;
    IndexVec order = order_descending(arena, totals, all.count);
    SliceNames names = {.omitted = order.count - MIN(order.count, context->limit)};
    for (size_t i = 0; i < order.count - names.omitted; i++) *VEC_ADD(arena, &names.names) = all.at[order.at[i]];
    arena_release(arena, all.at);
    percentiles_find(context, choice, names.names.at, names.names.count);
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
