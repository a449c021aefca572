#include "analysis/frames/rules.h"

#include <inttypes.h>

#include "analysis/frames/growth.h"
#include "analysis/frames/task_stats.h"
#include "analysis/profile/names.h"
#include "base/sort.h"

static bool is_hitch(int64_t dur, int64_t median_dur) {
    return (dur / 2 >= median_dur && dur - median_dur >= 8LL * NS_PER_MS) ||
           (dur / 4 >= median_dur && dur - median_dur >= NS_PER_MS);
}

/* Names up to two that each explain a fifth of the excess. */
static void add_growth(const AnalysisContext *context, const GrowthVec *grown, int64_t excess_dur, Text *message) {
    size_t named = 0;
    for (; named < MIN(grown->count, 2) && growth_self_dur(&grown->at[named]) >= excess_dur / 5; named++)
        text_addf(message, named ? " and %s by %s" : "; in it %s grew by %s",
                  function_short_name(context->arena, trace_text(context->trace, grown->at[named].here.name)),
                  label_dur(growth_self_dur(&grown->at[named])).text);
    if (named == 0) text_add(message, "; no one zone explains it");
}

static void add_frames(const AnalysisContext *context, const Series *series, int64_t count, Text *message) {
    text_addf(message, "%s of %s frames", label_count(count).text, label_count((int64_t)series->rows.count).text);
    if (context->trace->process.table.count > 1) text_addf(message, " in %s", finding_subject(context, series->upid));
}

static void find_hitches(const AnalysisContext *context, const Series *series, const GrowthVec *grown,
                         FindingVec *found) {
    const FrameTable *frames = &context->trace->frame;
    const uint32_t *longest = series->longest.at, worst = longest[0];
    int64_t median_dur = frames->dur[series->median], count = 0, stake_dur = 0;
    for (; (size_t)count < series->longest.count && is_hitch(frames->dur[longest[count]], median_dur); count++)
        stake_dur += frames->dur[longest[count]] - median_dur;
    Text message = {.arena = context->arena};
    add_frames(context, series, count, &message);
    text_addf(&message, " hitched. Frame %" PRId64 ", at %s, took %s against a median of %s", frames->number[worst],
              finding_time(context, frames->ts[worst]).text, label_dur(frames->dur[worst]).text,
              label_dur(median_dur).text);
    add_growth(context, grown, frames->dur[worst] - median_dur, &message);
    finding_add_message(found,
                        (Finding){"hitch", SEVERITY_WARNING, series->upid, stake_dur, frame_span(context->trace, worst),
                                  .command = "frames",
                                  text_format(context->arena, "--frame %" PRId64, frames->number[worst])},
                        &message);
}

/* The report knows no budget, so it allows for a game that aims at 30 frames a second. */
static void find_slow_frames(const AnalysisContext *context, const Series *series, FindingVec *found) {
    enum { SLOW_NS = 35 * NS_PER_MS };
    const FrameTable *frames = &context->trace->frame;
    int64_t count = 0, stake_dur = 0;
    if (frames->dur[series->median] <= SLOW_NS) return;
    for (; (size_t)count < series->longest.count && frames->dur[series->longest.at[count]] > SLOW_NS; count++)
        stake_dur += frames->dur[series->longest.at[count]] - SLOW_NS;
    Text message = {.arena = context->arena};
    add_frames(context, series, count, &message);
    text_addf(&message, " are too slow for 30 a second; the median takes %s",
              label_dur(frames->dur[series->median]).text);
    finding_add_message(found,
                        (Finding){"slow_frames", SEVERITY_WARNING, series->upid, stake_dur,
                                  frame_span(context->trace, series->longest.at[0]), .command = "frames"},
                        &message);
}

/* A freeze that no frame holds. Graphic frames may be drawn only when something changes. */
static void find_gap(const AnalysisContext *context, const Series *series, FindingVec *found) {
    const FrameTable *frames = &context->trace->frame;
    if (frames->kind[series->median] == FRAME_GRAPHIC) return;
    size_t count = series->rows.count - 1;
    int64_t *gaps = ARENA_ARRAY(context->arena, int64_t, count), covered_ts = INT64_MIN, usual_dur,
            median_dur = frames->dur[series->median];
    Span widest = {0};
    uint32_t before = NONE;
    for (size_t i = 0; i < count; i++) {
        covered_ts = MAX(covered_ts, frame_span(context->trace, series->rows.at[i]).end_ts);
        Span gap = {covered_ts, frames->ts[series->rows.at[i + 1]]};
        if ((gaps[i] = span_dur(gap)) > span_dur(widest)) widest = gap, before = series->rows.at[i];
    }
    select_percentiles(context->arena, gaps, count, &(double){50}, 1, &usual_dur);
    if (before == NONE || !is_hitch(median_dur + span_dur(widest), median_dur + usual_dur)) return;
    Text message = {.arena = context->arena};
    text_addf(&message, "No frame was under way for %s after frame %" PRId64 ", at %s",
              label_dur(span_dur(widest)).text, frames->number[before], finding_time(context, widest.start_ts).text);
    finding_add_message(found,
                        (Finding){"frame_gap", SEVERITY_WARNING, series->upid, span_dur(widest) - usual_dur, widest,
                                  .command = "slices", finding_time_option(context, widest)},
                        &message);
}

void rule_frames(const AnalysisContext *context, FindingVec *found) {
    enum { LEAST_FRAMES = 3 };
    SeriesVec leading = series_leading(context);
    const int64_t *durs = context->trace->frame.dur;
    RankedVec hitches = {0};
    for (size_t i = 0; i < leading.count; i++) {
        RankedFrame worst = {leading.at[i].longest.at[0], leading.at[i].median};
        if (leading.at[i].rows.count >= LEAST_FRAMES && is_hitch(durs[worst.row], durs[worst.median]))
            *VEC_ADD(context->arena, &hitches) = worst;
    }
    const GrowthVec *grown = hitches.count ? growth_find(context, hitches.at, hitches.count) : NULL;
    for (size_t i = 0, next = 0; i < leading.count; i++) {
        if (leading.at[i].rows.count < LEAST_FRAMES) continue;
        if (next < hitches.count && hitches.at[next].row == leading.at[i].longest.at[0])
            find_hitches(context, &leading.at[i], &grown[next++], found);
        find_slow_frames(context, &leading.at[i], found);
        find_gap(context, &leading.at[i], found);
    }
}

void rule_critical_tasks(const AnalysisContext *context, FindingVec *found) {
    enum { LEAST_FRAMES = 2, MOST_NAMED = 3 };
    const double least_share_of_frames = 0.5;
    const ResultTable *names = task_stats_names(context);
    Text message = {.arena = context->arena};
    int64_t stake_dur = 0;
    AnalysisContext first = context_with_limit(context, 1);
    for (size_t row = 0, named = 0; row < names->row_count && named < MOST_NAMED; row++) {
        double share = result_real(names, row, "critical_share");
        if (share < least_share_of_frames || result_int(names, row, "critical_frames") < LEAST_FRAMES) continue;
        if (named == 0) first.name = result_text(names, row, "name");
        text_addf(&message,
                  named++ ? ", and for %s (%s, %s)"
                          : "Frames usually wait for %s (on the critical path of %s of them, %s in all)",
                  result_text(names, row, "name"), label_share(share).text,
                  label_dur(result_int(names, row, "critical_dur")).text);
        stake_dur = MAX(stake_dur, result_int(names, row, "critical_dur"));
    }
    if (message.size > 0)
        finding_add_message(found,
                            (Finding){"critical_tasks", SEVERITY_INFO, NONE, stake_dur,
                                      finding_focus(task_stats_longest(&first), "dur"), .command = "tasks",
                                      .comes_last = true},
                            &message);
}
