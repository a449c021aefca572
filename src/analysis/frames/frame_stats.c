#include "analysis/frames/frame_stats.h"

#include "analysis/frames/series.h"
#include "analysis/intervals.h"
#include "base/sort.h"

static int64_t budget_of(const Inquiry *inquiry) { return inquiry->budget_ns ? inquiry->budget_ns : USUAL_BUDGET_NS; }

typedef struct {
    Value all, slowest;
} Rates;

/* A frame holds the screen until the next one starts, even if its own work ends sooner. The gap after the last
 * is taken to be like the one before it. */
static Rates rates_of(const Inquiry *inquiry, const Series *series) {
    const FrameTable *frames = &inquiry->trace->frame;
    size_t count = series->rows.count, slow_count = (count + 99) / 100;
    int64_t *periods = ARENA_ARRAY(inquiry->arena, int64_t, count), all_dur = 0, slow_dur = 0, gap_dur = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t row = series->rows.at[i];
        periods[i] = i + 1 < count ? frames->ts[series->rows.at[i + 1]] - frames->ts[row] : frames->dur[row] + gap_dur;
        gap_dur = MAX(periods[i] - frames->dur[row], 0);
        all_dur += periods[i];
        periods[i] = MAX(periods[i], frames->dur[row]); /* where frames overlap */
    }
    sort_ints(inquiry->arena, periods, count);
    for (size_t i = count - slow_count; i < count; i++) slow_dur += periods[i];
    return (Rates){value_per_second((int64_t)count, all_dur), value_per_second((int64_t)slow_count, slow_dur)};
}

Sheet *frame_stats_summary(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {{"upid", UNIT_NONE, SHOW_DETAIL},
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
    const Trace *trace = inquiry->trace;
    SeriesVec all = series_all(inquiry);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (size_t i = 0; i < all.count; i++) {
        const Series *series = &all.at[i];
        size_t count = series->rows.count;
        int64_t *durs = ARENA_ARRAY(inquiry->arena, int64_t, count), sum = 0, over = 0;
        for (size_t k = 0; k < count; k++) {
            sum += durs[k] = trace->frame.dur[series->longest.at[count - 1 - k]];
            over += durs[k] > budget_of(inquiry);
        }
        Rates rates = rates_of(inquiry, series);
        SHEET_ADD(sheet, value_id(series->upid), process_name_of(trace, series->upid),
                  cell_of(trace, TABLE_FRAME, "kind", series->median), value_int((int64_t)count), rates.all,
                  rates.slowest, value_int(sum / MAX((int64_t)count, 1)), value_int(durs[0]),
                  value_int(sort_percentile(durs, count, 50)), value_int(sort_percentile(durs, count, 90)),
                  value_int(sort_percentile(durs, count, 95)), value_int(sort_percentile(durs, count, 99)),
                  value_int(durs[count - 1]), value_int(trace->frame.number[series->longest.at[0]]),
                  value_int(budget_of(inquiry)), value_int(over), value_ratio(over, (int64_t)count));
    }
    return sheet;
}

static RankedVec every_frame(const Inquiry *inquiry) {
    Inquiry all = *inquiry;
    all.frame_plus_1 = 0;
    return series_worst(&all);
}

/* Bars of one round width reach the 95th percentile. Past it each is twice as wide as the last, so that a few hitches
 * do not squeeze all other frames into one bar. */
Sheet *frame_stats_histogram(const Inquiry *inquiry) {
    enum { MOST_EVEN_BARS = 12 };
    static const SheetColumn columns[] = {{"from_dur", UNIT_DUR},
                                          {"to_dur", UNIT_DUR, .heading = "to under"},
                                          {"count", UNIT_COUNT, .heading = "frames"},
                                          {"share", UNIT_SHARE, .heading = "%"}};
    const int64_t *durs = inquiry->trace->frame.dur;
    RankedVec worst = every_frame(inquiry);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    if (worst.count == 0) return sheet;
    int64_t least = durs[worst.at[worst.count - 1].row],
            usual = durs[worst.at[(worst.count + 18) / 20 % worst.count].row],
            step = round_step(MAX(usual - least, usual / 10), MOST_EVEN_BARS), from = least / step * step;
    for (size_t left = worst.count; left > 0; from += step) {
        if (from > usual) step += MIN(step, INT64_MAX - from - step);
        step = MIN(step, INT64_MAX - from);
        size_t before = left;
        while (left > 0 && (durs[worst.at[left - 1].row] - from < step || from + step == INT64_MAX)) left--;
        SHEET_ADD(sheet, value_int(from), value_int(from + step), value_int((int64_t)(before - left)),
                  value_ratio((int64_t)(before - left), (int64_t)worst.count));
    }
    return sheet;
}

Sheet *frame_stats_intervals(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {
        INTERVAL_CELLS_DECL, {"count", UNIT_COUNT, .heading = "frames"}, {"max_dur", UNIT_DUR, .heading = "longest"}};
    const FrameTable *frames = &inquiry->trace->frame;
    RankedVec worst = every_frame(inquiry);
    Intervals intervals = intervals_new(inquiry, 0);
    int64_t *counts = ARENA_ARRAY(inquiry->arena, int64_t, intervals.count),
            *longest = ARENA_ARRAY(inquiry->arena, int64_t, intervals.count);
    for (size_t i = 0; i < worst.count; i++) {
        uint32_t row = worst.at[i].row;
        size_t index = intervals_index(&intervals, frames->ts[row]);
        longest[index] = MAX(longest[index], frames->dur[row]);
        intervals_count(&intervals, counts, frames->ts[row]);
    }
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (size_t i = 0; i < intervals.count && worst.count > 0; i++)
        SHEET_ADD(sheet, INTERVAL_CELLS(intervals_span(&intervals, i)), value_int(counts[i]),
                  value_int(counts[i] || longest[i] ? longest[i] : NULL_INT));
    return sheet;
}

static Sheet *frames_sheet(const Inquiry *inquiry, int64_t least_dur, bool in_time_order) {
    static const SheetColumn columns[] = {{"id", UNIT_NONE, SHOW_DETAIL},
                                          {"process", UNIT_NONE, SHOW_SEVERAL},
                                          {"kind", UNIT_NONE, SHOW_DETAIL},
                                          {"number", .heading = "frame"},
                                          {"ts", UNIT_TS},
                                          {"dur", UNIT_DUR},
                                          {"times_median", UNIT_RATE, .heading = "× median"},
                                          {"over_budget_dur", UNIT_DUR}};
    const Trace *trace = inquiry->trace;
    const FrameTable *frames = &trace->frame;
    RankedVec worst = series_worst(inquiry);
    while (worst.count > 0 && frames->dur[worst.at[worst.count - 1].row] < least_dur) worst.count--;
    int64_t *keys = ARENA_ARRAY(inquiry->arena, int64_t, worst.count);
    uint32_t *order = ARENA_ARRAY(inquiry->arena, uint32_t, worst.count);
    for (size_t i = 0; i < worst.count && in_time_order; i++) keys[i] = worst.at[i].row;
    sort_order(inquiry->arena, sort_keys(keys, worst.count), order);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (size_t i = 0; i < worst.count; i++) {
        uint32_t row = worst.at[order[i]].row;
        int64_t over_dur = frames->dur[row] - budget_of(inquiry);
        SHEET_ADD(sheet, value_id(row), process_name_of(trace, frames->upid[row]),
                  cell_of(trace, TABLE_FRAME, "kind", row), value_int(frames->number[row]), value_int(frames->ts[row]),
                  value_int(frames->dur[row]), value_ratio(frames->dur[row], frames->dur[worst.at[order[i]].median]),
                  value_int(over_dur > 0 ? over_dur : NULL_INT));
    }
    return sheet;
}

Sheet *frame_stats_worst(const Inquiry *inquiry) { return frames_sheet(inquiry, 0, false); }

Sheet *frame_stats_frames(const Inquiry *inquiry) { return frames_sheet(inquiry, 0, true); }

Sheet *frame_stats_over_budget(const Inquiry *inquiry) { return frames_sheet(inquiry, budget_of(inquiry) + 1, true); }
