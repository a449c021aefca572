#include "analysis/frames/frame_stats.h"

#include "analysis/frames/series.h"
#include "analysis/intervals.h"
#include "base/sort.h"

static int64_t budget_of(const AnalysisContext *context) {
    return context->budget_ns ? context->budget_ns : USUAL_BUDGET_NS;
}

typedef struct {
    Value all, slowest;
} Rates;

/* A frame holds the screen until the next one starts, even if its own work ends sooner. The gap after the last
 * is taken to be like the one before it. */
static Rates rates_of(const AnalysisContext *context, const Series *series) {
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
    return (Rates){value_per_second((int64_t)count, all_dur), value_per_second((int64_t)slow_count, slow_dur)};
}

ResultTable *frame_stats_summary(const AnalysisContext *context) {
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
    SeriesVec all = series_all(context);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < all.count; i++) {
        const Series *series = &all.at[i];
        size_t count = series->rows.count;
        int64_t *durs = ARENA_ARRAY(context->arena, int64_t, count), sum = 0, over = 0;
        for (size_t k = 0; k < count; k++) {
            sum += durs[k] = trace->frame.dur[series->longest.at[count - 1 - k]];
            over += durs[k] > budget_of(context);
        }
        Rates rates = rates_of(context, series);
        RESULT_ADD(result, value_id(series->upid), process_name_of(trace, series->upid),
                   cell_of(trace, TABLE_FRAME, "kind", series->median), value_int((int64_t)count), rates.all,
                   rates.slowest, value_int(sum / MAX((int64_t)count, 1)), value_int(durs[0]),
                   value_int(sort_percentile(durs, count, 50)), value_int(sort_percentile(durs, count, 90)),
                   value_int(sort_percentile(durs, count, 95)), value_int(sort_percentile(durs, count, 99)),
                   value_int(durs[count - 1]), value_int(trace->frame.number[series->longest.at[0]]),
                   value_int(budget_of(context)), value_int(over), value_ratio(over, (int64_t)count));
    }
    return result;
}

static RankedVec every_frame(const AnalysisContext *context) {
    AnalysisContext all = *context;
    all.frame_plus_1 = 0;
    return series_worst(&all);
}

/* Bars of one round width reach the 95th percentile. Past it each is twice as wide as the last, so that a few hitches
 * do not squeeze all other frames into one bar. */
ResultTable *frame_stats_histogram(const AnalysisContext *context) {
    enum { MOST_EVEN_BARS = 12 };
    static const ResultColumn columns[] = {{"from_dur", UNIT_DUR},
                                           {"to_dur", UNIT_DUR, .heading = "to under"},
                                           {"count", UNIT_COUNT, .heading = "frames"},
                                           {"share", UNIT_SHARE, .heading = "%"}};
    const int64_t *durs = context->trace->frame.dur;
    RankedVec worst = every_frame(context);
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

ResultTable *frame_stats_intervals(const AnalysisContext *context) {
    static const ResultColumn columns[] = {
        INTERVAL_CELLS_DECL, {"count", UNIT_COUNT, .heading = "frames"}, {"max_dur", UNIT_DUR, .heading = "longest"}};
    const FrameTable *frames = &context->trace->frame;
    RankedVec worst = every_frame(context);
    Intervals intervals = intervals_new(context, context->interval_ns, 0);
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

static ResultTable *frames_result(const AnalysisContext *context, int64_t least_dur, bool in_time_order) {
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
    RankedVec worst = series_worst(context);
    while (worst.count > 0 && frames->dur[worst.at[worst.count - 1].row] < least_dur) worst.count--;
    int64_t *keys = ARENA_ARRAY(context->arena, int64_t, worst.count);
    uint32_t *order = ARENA_ARRAY(context->arena, uint32_t, worst.count);
    for (size_t i = 0; i < worst.count && in_time_order; i++) keys[i] = worst.at[i].row;
    sort_order(context->arena, sort_keys(keys, worst.count), order);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < worst.count; i++) {
        uint32_t row = worst.at[order[i]].row;
        int64_t over_dur = frames->dur[row] - budget_of(context);
        RESULT_ADD(result, value_id(row), process_name_of(trace, frames->upid[row]),
                   cell_of(trace, TABLE_FRAME, "kind", row), value_int(frames->number[row]), value_int(frames->ts[row]),
                   value_int(frames->dur[row]), value_ratio(frames->dur[row], frames->dur[worst.at[order[i]].median]),
                   value_int(over_dur > 0 ? over_dur : NULL_INT));
    }
    return result;
}

ResultTable *frame_stats_worst(const AnalysisContext *context) { return frames_result(context, 0, false); }

ResultTable *frame_stats_frames(const AnalysisContext *context) { return frames_result(context, 0, true); }

ResultTable *frame_stats_over_budget(const AnalysisContext *context) {
    return frames_result(context, budget_of(context) + 1, true);
}
