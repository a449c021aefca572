#include "analysis/frames/frame_stats.h"

#include "analysis/intervals.h"
#include "analysis/tally.h"
#include "base/sort.h"

/* A frame holds the screen until the next one starts, even if its own work ends sooner. The gap after the last
 * is taken to be like the one before it. */
static void rates_find(const AnalysisContext *context, const Series *series, FrameTotals *totals) {
    const FrameTable *frames = &context->trace->frame;
    size_t count = series->rows.count, slow_count = (count + 99) / 100;
    int64_t *periods = ARENA_ARRAY(context->arena, int64_t, count), all_dur = 0, slow_dur = 0, gap_dur = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t row = series->rows.at[i];
        periods[i] = i + 1 < count ? frames->ts[series->rows.at[i + 1]] - frames->ts[row] : frames->dur[row] + gap_dur;
        gap_dur = MAX(periods[i] - frames->dur[row], 0);
        all_dur += periods[i];
        periods[i] = MAX(periods[i], frames->dur[row]); /* where frames overlap */
    }
    sort_ints(context->arena, periods, count);
    for (size_t i = count - slow_count; i < count; i++) slow_dur += periods[i];
    totals->fps = value_per_second((int64_t)count, all_dur);
    totals->slowest_fps = value_per_second((int64_t)slow_count, slow_dur);
}

FrameTotals frame_totals(const AnalysisContext *context, const Series *series, int64_t budget_ns) {
    FrameTotals totals = {0};
    for (size_t i = series->longest.count; i-- > 0;) {
        int64_t dur = *VEC_ADD(context->arena, &totals.durs) = context->trace->frame.dur[series->longest.at[i]];
        totals.dur += dur;
        totals.over_budget += dur > budget_ns;
    }
    rates_find(context, series, &totals);
    return totals;
}

ResultTable *frame_stats_summary(const AnalysisContext *context, const char *kind, int64_t budget_ns) {
    static const ResultColumn columns[] = {{"upid", UNIT_NONE, SHOW_DETAIL},
                                           {"process", UNIT_NONE, SHOW_SEVERAL},
                                           {"kind"},
                                           {"count", UNIT_COUNT, .heading = "frames"},
                                           {"fps", UNIT_RATE},
                                           {"low_1_percent_fps", UNIT_RATE, .heading = "1% low"},
                                           {"mean_dur", UNIT_DUR, SHOW_DETAIL},
                                           {"min_dur", UNIT_DUR},
                                           {"p50_dur", UNIT_DUR},
                                           {"p90_dur", UNIT_DUR, SHOW_DETAIL},
                                           {"p95_dur", UNIT_DUR},
                                           {"p99_dur", UNIT_DUR},
                                           {"max_dur", UNIT_DUR},
                                           {"max_number", UNIT_NONE, SHOW_DETAIL},
                                           {"budget_dur", UNIT_DUR, SHOW_DETAIL},
                                           {"over_budget", UNIT_COUNT},
                                           {"over_budget_share", UNIT_SHARE, .heading = "%"}};
    const Trace *trace = context->trace;
    SeriesVec all = series_all(context, kind);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < all.count; i++) {
        const Series *series = &all.at[i];
        int64_t count = (int64_t)series->rows.count;
        FrameTotals totals = frame_totals(context, series, budget_ns);
        RESULT_ADD(result, value_id(series->upid), process_name_of(trace, series->upid),
                   CELL(trace, frame, kind, series->median), value_int(count), totals.fps, totals.slowest_fps,
                   value_int(totals.dur / MAX(count, 1)), value_int(percentile_of(totals.durs, 0)),
                   value_int(percentile_of(totals.durs, 50)), value_int(percentile_of(totals.durs, 90)),
                   value_int(percentile_of(totals.durs, 95)), value_int(percentile_of(totals.durs, 99)),
                   value_int(percentile_of(totals.durs, 100)), value_int(trace->frame.number[series->longest.at[0]]),
                   value_int(budget_ns), value_int(totals.over_budget), value_ratio(totals.over_budget, count));
    }
    return result;
}

/* Bars of one round width reach the 95th percentile. Past it each is twice as wide as the last, so that a few hitches
 * do not squeeze all other frames into one bar. */
ResultTable *frame_stats_histogram(const AnalysisContext *context, const char *kind) {
    enum { MOST_EVEN_BARS = 12 };
    static const ResultColumn columns[] = {{"from_dur", UNIT_DUR},
                                           {"to_dur", UNIT_DUR, .heading = "to under"},
                                           {"count", UNIT_COUNT, .heading = "frames"},
                                           {"share", UNIT_SHARE, .heading = "%"}};
    const int64_t *durs = context->trace->frame.dur;
    RankedVec worst = series_worst(context, (FrameFilter){kind});
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    if (worst.count == 0) return result;
    int64_t least = durs[worst.at[worst.count - 1].row],
            usual = durs[worst.at[(worst.count + 18) / 20 % worst.count].row],
            step = round_step(MAX(usual - least, usual / 10), MOST_EVEN_BARS), from = least / step * step;
    for (size_t left = worst.count; left > 0; from += step) {
        if (from > usual) step += MIN(step, INT64_MAX - from - step);
        step = MIN(step, INT64_MAX - from);
        size_t before = left;
        while (left > 0 && (durs[worst.at[left - 1].row] - from < step || from + step == INT64_MAX)) left--;
        RESULT_ADD(result, value_int(from), value_int(from + step), value_int((int64_t)(before - left)),
                   value_ratio((int64_t)(before - left), (int64_t)worst.count));
    }
    return result;
}

ResultTable *frame_stats_intervals(const AnalysisContext *context, const char *kind, int64_t interval_ns) {
    static const ResultColumn columns[] = {
        INTERVAL_CELLS_DECL, {"count", UNIT_COUNT, .heading = "frames"}, {"max_dur", UNIT_DUR, .heading = "longest"}};
    const FrameTable *frames = &context->trace->frame;
    RankedVec worst = series_worst(context, (FrameFilter){kind});
    Intervals intervals = intervals_new(context, interval_ns, 0);
    int64_t *counts = ARENA_ARRAY(context->arena, int64_t, intervals.count),
            *longest = ARENA_ARRAY(context->arena, int64_t, intervals.count);
    for (size_t i = 0; i < worst.count; i++) {
        uint32_t row = worst.at[i].row;
        size_t index = intervals_index(&intervals, frames->ts[row]);
        longest[index] = MAX(longest[index], frames->dur[row]);
        intervals_count(&intervals, counts, frames->ts[row]);
    }
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < intervals.count && worst.count > 0; i++)
        RESULT_ADD(result, INTERVAL_CELLS(intervals_span(&intervals, i)), value_int(counts[i]),
                   value_int(counts[i] || longest[i] ? longest[i] : NULL_INT));
    return result;
}

static ResultTable *frames_result(const AnalysisContext *context, FrameFilter filter, int64_t budget_ns,
                                  int64_t least_dur, bool in_time_order) {
    static const ResultColumn columns[] = {{"id", UNIT_NONE, SHOW_DETAIL},
                                           {"process", UNIT_NONE, SHOW_SEVERAL},
                                           {"kind", UNIT_NONE, SHOW_DETAIL},
                                           {"number", .heading = "frame"},
                                           {"ts", UNIT_TS},
                                           {"dur", UNIT_DUR},
                                           {"times_median", UNIT_RATE, .heading = "× median"},
                                           {"over_budget_dur", UNIT_DUR}};
    const Trace *trace = context->trace;
    const FrameTable *frames = &trace->frame;
    RankedVec worst = series_worst(context, filter);
    while (worst.count > 0 && frames->dur[worst.at[worst.count - 1].row] < least_dur) worst.count--;
    int64_t *keys = ARENA_ARRAY(context->arena, int64_t, worst.count);
    uint32_t *order = ARENA_ARRAY(context->arena, uint32_t, worst.count);
    for (size_t i = 0; i < worst.count && in_time_order; i++) keys[i] = worst.at[i].row;
    sort_order(context->arena, sort_keys(keys, worst.count), order);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < worst.count; i++) {
        uint32_t row = worst.at[order[i]].row;
        int64_t over_dur = frames->dur[row] - budget_ns;
        RESULT_ADD(result, value_id(row), process_name_of(trace, frames->upid[row]), CELL(trace, frame, kind, row),
                   value_int(frames->number[row]), value_int(frames->ts[row]), value_int(frames->dur[row]),
                   value_ratio(frames->dur[row], frames->dur[worst.at[order[i]].median]),
                   value_int(over_dur > 0 ? over_dur : NULL_INT));
    }
    return result;
}

ResultTable *frame_stats_worst(const AnalysisContext *context, FrameFilter filter, int64_t budget_ns) {
    return frames_result(context, filter, budget_ns, 0, false);
}

ResultTable *frame_stats_frames(const AnalysisContext *context, FrameFilter filter, int64_t budget_ns) {
    return frames_result(context, filter, budget_ns, 0, true);
}

ResultTable *frame_stats_over_budget(const AnalysisContext *context, FrameFilter filter, int64_t budget_ns) {
    return frames_result(context, filter, budget_ns, budget_ns + 1, true);
}
