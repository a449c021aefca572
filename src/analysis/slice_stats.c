#include "analysis/slice_stats.h"

#include "analysis/intervals.h"
#include "analysis/tally.h"
#include "base/sort.h"
#include "decode/args.h"

typedef struct {
    Str name, category;
    int64_t total_dur, self_dur, wall_dur;
    int64_t covered_ts; /* the latest end so far */
    uint32_t longest;
    IntVec durs; /* ascending */
} NameStats;

typedef VEC(NameStats) NameStatsVec;

static IndexVec slices_chosen(const Inquiry *inquiry, bool all_categories) {
    const Trace *trace = inquiry->trace;
    const SliceTable *slices = &trace->slice;
    Matcher names = matcher_new(inquiry, inquiry->name), categories = matcher_new(inquiry, inquiry->category);
    Str gc = strings_find(&trace->strings, bytes_of("gc")), jit = strings_find(&trace->strings, bytes_of("jit"));
    IndexVec rows = {0};
    for (uint32_t row = 0; row < slices->table.count; row++) {
        uint32_t track = slices->track_id[row], utid = trace->track.utid[track];
        bool owner_chosen = utid == NONE ? scope_has_process(&inquiry->scope, trace->track.upid[track])
                                         : scope_has_thread(&inquiry->scope, utid);
        if (owner_chosen && scope_meets(&inquiry->scope, slices->ts[row], slices->dur[row]) &&
            matcher_has(&names, slices->name[row]) &&
            (inquiry->category ? matcher_has(&categories, slices->category[row])
                               : all_categories || !slices->category[row] ||
                                     (slices->category[row] != gc && slices->category[row] != jit)))
            *VEC_ADD(inquiry->arena, &rows) = row;
    }
    return rows;
}

static const int64_t *self_durs_in_scope(const Inquiry *inquiry) {
    const SliceTable *slices = &inquiry->trace->slice;
    if (!scope_is_timed(&inquiry->scope)) return slices->self_dur;
    int64_t *durs = ARENA_ARRAY(inquiry->arena, int64_t, slices->table.count);
    for (uint32_t row = 0; row < slices->table.count; row++) {
        durs[row] = scope_clip(&inquiry->scope, slices->ts[row], slices->dur[row]);
        if (slices->parent_id[row] != NONE) durs[slices->parent_id[row]] -= durs[row];
    }
    return durs;
}

/* `order` gets their indexes, greatest total first. */
static NameStatsVec stats_by_name(const Inquiry *inquiry, bool all_categories, IndexVec *order) {
    Arena *arena = inquiry->arena;
    const SliceTable *slices = &inquiry->trace->slice;
    IndexVec rows = slices_chosen(inquiry, all_categories);
    const int64_t *self_durs = self_durs_in_scope(inquiry);
    NameStatsVec all = {0};
    Map indexes = {.arena = arena};
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i], *index = map_at(&indexes, 0, slices->name[row]);
        int64_t ts = MAX(slices->ts[row], inquiry->scope.start_ts),
                dur = scope_clip(&inquiry->scope, slices->ts[row], slices->dur[row]);
        if (*index == NONE) {
            *index = (uint32_t)all.count;
            *VEC_ADD(arena, &all) =
                (NameStats){slices->name[row], slices->category[row], .covered_ts = ts, .longest = row};
        }
        NameStats *stats = &all.at[*index];
        stats->total_dur += dur;
        stats->self_dur += self_durs[row];
        stats->wall_dur += span_dur((Span){MAX(ts, stats->covered_ts), ts + dur});
        stats->covered_ts = MAX(stats->covered_ts, ts + dur);
        if (slices->dur[row] > slices->dur[stats->longest]) stats->longest = row;
        *VEC_ADD(arena, &stats->durs) = slices->dur[row];
    }
    int64_t *totals = ARENA_ARRAY(arena, int64_t, all.count);
    for (uint32_t i = 0; i < all.count; i++) {
        sort_ints(arena, all.at[i].durs.at, all.at[i].durs.count);
        totals[i] = all.at[i].total_dur;
        *VEC_ADD(arena, order) = i;
    }
    rows_sort_descending(arena, order, totals);
    return all;
}

static int64_t percentile(const NameStats *stats, double percent) {
    return sort_percentile(stats->durs.at, stats->durs.count, percent);
}

Sheet *slice_stats_names(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {{"count", UNIT_COUNT},
                                          {"total_dur", UNIT_DUR},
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
    const Trace *trace = inquiry->trace;
    IndexVec order = {0};
    NameStatsVec all = stats_by_name(inquiry, false, &order);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (size_t i = 0; i < order.count; i++) {
        const NameStats *stats = &all.at[order.at[i]];
        SHEET_ADD(sheet, value_int((int64_t)stats->durs.count), value_int(stats->total_dur), value_int(stats->self_dur),
                  value_int(stats->wall_dur), value_ratio(stats->wall_dur, span_dur(scope_span(trace))),
                  value_int(percentile(stats, 0)), value_int(percentile(stats, 50)), value_int(percentile(stats, 95)),
                  value_int(percentile(stats, 99)), value_int(percentile(stats, 100)),
                  value_int(trace->slice.ts[stats->longest]), trace_str(trace, stats->category),
                  trace_str(trace, stats->name));
    }
    return sheet;
}

Sheet *slice_stats_longest(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {
        {"id", UNIT_NONE, SHOW_DETAIL}, {"ts", UNIT_TS}, {"dur", UNIT_DUR}, {"self_dur", UNIT_DUR}, THREAD_CELLS_DECL,
        {"repaired", UNIT_BOOL},        {"name"},        {"args"}};
    const Trace *trace = inquiry->trace;
    const SliceTable *slices = &trace->slice;
    IndexVec rows = slices_chosen(inquiry, false);
    rows_sort_descending(inquiry->arena, &rows, slices->dur);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    Payload payload;
    payload_init(&payload, inquiry->arena);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i], utid = trace->track.utid[slices->track_id[row]];
        SHEET_ADD(sheet, value_id(row), value_int(slices->ts[row]), value_int(slices->dur[row]),
                  value_int(slices->self_dur[row]), THREAD_CELLS(trace, utid), value_int(slices->repaired[row]),
                  trace_str(trace, slices->name[row]), args_json(&payload, trace, slices->arg_set_id[row]));
    }
    return sheet;
}

Sheet *slice_stats_intervals(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {INTERVAL_CELLS_DECL,
                                          {"count", UNIT_COUNT, .heading = "started"},
                                          {"wall_dur", UNIT_DUR, .heading = "under way"}};
    const SliceTable *slices = &inquiry->trace->slice;
    IndexVec rows = slices_chosen(inquiry, false);
    Intervals intervals = intervals_new(inquiry, 0);
    int64_t *counts = ARENA_ARRAY(inquiry->arena, int64_t, intervals.count);
    Coverage covered = {0};
    for (size_t i = 0; i < rows.count; i++) {
        int64_t ts = slices->ts[rows.at[i]];
        counts[intervals_index(&intervals, ts)] += ts >= intervals.whole.start_ts;
        coverage_add(inquiry->arena, &covered, (Span){ts, ts + slices->dur[rows.at[i]]});
    }
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (size_t i = 0; i < intervals.count && rows.count > 0; i++) {
        Span span = intervals_span(&intervals, i);
        SHEET_ADD(sheet, INTERVAL_CELLS(span), value_int(counts[i]), value_int(coverage_within(&covered, span)));
    }
    return sheet;
}

void slice_stats_tabulate(Trace *trace) {
    Inquiry inquiry = inquiry_new(arena_new(trace->arena), trace);
    IndexVec order = {0};
    NameStatsVec all = stats_by_name(&inquiry, true, &order);
    SliceSummaryTable *rows = &trace->slice_summary;
    for (size_t i = 0; i < order.count; i++) {
        const NameStats *stats = &all.at[order.at[i]];
        uint32_t row = slice_summary_add(rows);
        rows->name[row] = stats->name;
        rows->count[row] = (int64_t)stats->durs.count;
        rows->total_dur[row] = stats->total_dur;
        rows->self_dur[row] = stats->self_dur;
        rows->wall_dur[row] = stats->wall_dur;
        rows->min_dur[row] = percentile(stats, 0);
        rows->p50_dur[row] = percentile(stats, 50);
        rows->p95_dur[row] = percentile(stats, 95);
        rows->p99_dur[row] = percentile(stats, 99);
        rows->max_dur[row] = percentile(stats, 100);
    }
    arena_free(inquiry.arena);
}
