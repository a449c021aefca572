/* Rules about frame times: hitches, steady slowness, and freezes between frames. */
#include <inttypes.h>

#include "analysis/frames/growth.h"
#include "base/sort.h"
#include "diagnosis/rules.h"

static bool is_hitch(int64_t dur, int64_t median_dur) {
    return (dur / 2 >= median_dur && dur - median_dur >= 8LL * NS_PER_MS) ||
           (dur / 4 >= median_dur && dur - median_dur >= NS_PER_MS);
}

/* Blames up to two zones that each explain a fifth of the excess. */
static void growth_blame(const Trace *trace, const GrowthVec *grown, int64_t excess_dur, Finding *finding) {
    if (grown->count < 1 || growth_self_dur(&grown->at[0]) < excess_dur / 5) return;
    finding->culprit = trace_text(trace, grown->at[0].here.name);
    evidence_dur(finding, "growth", growth_self_dur(&grown->at[0]));
    if (grown->count < 2 || growth_self_dur(&grown->at[1]) < excess_dur / 5) return;
    evidence_text(finding, "second", trace_text(trace, grown->at[1].here.name));
    evidence_dur(finding, "second_growth", growth_self_dur(&grown->at[1]));
}

/* Adds a finding about the `count` longest frames of a series. */
static Finding *frames_finding_new(const AnalysisContext *context, FindingVec *found, const Rule *rule,
                                   const Series *series, int64_t count, int64_t stake_dur) {
    Finding *finding = finding_new(context, found, rule, series->upid, stake_dur, "frames");
    finding->focus = frame_span(context->trace, series->longest.at[0]);
    evidence_count(finding, "count", count);
    evidence_count(finding, "frames", (int64_t)series->rows.count);
    evidence_dur(finding, "median", context->trace->frame.dur[series->median]);
    return finding;
}

static void find_hitches(const AnalysisContext *context, const Series *series, const GrowthVec *grown,
                         FindingVec *found) {
    const FrameTable *frames = &context->trace->frame;
    const uint32_t *longest = series->longest.at, worst = longest[0];
    int64_t median_dur = frames->dur[series->median], count = 0, stake_dur = 0;
    for (; (size_t)count < series->longest.count && is_hitch(frames->dur[longest[count]], median_dur); count++)
        stake_dur += frames->dur[longest[count]] - median_dur;
    Finding *finding = frames_finding_new(context, found, &rule_hitch, series, count, stake_dur);
    finding->drilldown.options[0] =
        (DrilldownOption){"frame", text_format(context->arena, "%" PRId64, frames->number[worst])};
    evidence_int(finding, "frame", frames->number[worst]);
    growth_blame(context->trace, grown, frames->dur[worst] - median_dur, finding);
}

/* The report knows no budget, so it allows for a game that aims at 30 frames a second. */
static void find_slow_frames(const AnalysisContext *context, const Series *series, FindingVec *found) {
    enum { SLOW_NS = 35 * NS_PER_MS };
    const FrameTable *frames = &context->trace->frame;
    int64_t count = 0, stake_dur = 0;
    if (frames->dur[series->median] <= SLOW_NS) return;
    for (; (size_t)count < series->longest.count && frames->dur[series->longest.at[count]] > SLOW_NS; count++)
        stake_dur += frames->dur[series->longest.at[count]] - SLOW_NS;
    frames_finding_new(context, found, &rule_slow_frames, series, count, stake_dur);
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
    Finding *finding =
        finding_new(context, found, &rule_frame_gap, series->upid, span_dur(widest) - usual_dur, "slices");
    finding->focus = finding->drilldown.time = widest;
    evidence_int(finding, "frame", frames->number[before]);
}

static void find_in_frames(const AnalysisContext *context, FindingVec *found) {
    enum { LEAST_FRAMES = 3 };
    SeriesVec leading = series_leading(context, NULL);
    const int64_t *durs = context->trace->frame.dur;
    RankedVec hitches = {0};
    for (size_t i = 0; i < leading.count; i++) {
        RankedFrame worst = {leading.at[i].longest.at[0], leading.at[i].median};
        if (leading.at[i].rows.count >= LEAST_FRAMES && is_hitch(durs[worst.row], durs[worst.median]))
            *VEC_ADD(context->arena, &hitches) = worst;
    }
    const GrowthVec *grown = hitches.count ? growth_find(context, ALL_SLICES, hitches.at, hitches.count) : NULL;
    for (size_t i = 0, next = 0; i < leading.count; i++) {
        if (leading.at[i].rows.count < LEAST_FRAMES) continue;
        if (next < hitches.count && hitches.at[next].row == leading.at[i].longest.at[0])
            find_hitches(context, &leading.at[i], &grown[next++], found);
        find_slow_frames(context, &leading.at[i], found);
        find_gap(context, &leading.at[i], found);
    }
}

const Rule rule_hitch = {
    .name = "hitch",
    .severity = SEVERITY_WARNING,
    .needs = PART(SLICES),
    .help = "Some frames take much longer than the rest.",
    .threshold = "among 3 or more frames, one takes twice the median and 8 ms more, or four times and 1 ms more",
    .stake = "their excess over the median",
    .sentence = "{count} of {frames} frames{several? in {process}|} hitched. "
                "Frame {frame}, at {focus_ts}, took {focus_dur} against a median of {median}"
                "[; in it {culprit:short} grew by {growth}[ and {second:short} by {second_growth}]"
                "|; no one zone explains it].",
    .find = find_in_frames,
};

const Rule rule_slow_frames = {
    .name = "slow_frames",
    .severity = SEVERITY_WARNING,
    .needs = PART(SLICES),
    .help = "Most frames are too slow for 30 a second.",
    .threshold = "the median frame takes over 35 ms",
    .stake = "the frames' excess over that",
    .sentence = "{count} of {frames} frames{several? in {process}|} are too slow for 30 a second; "
                "the median takes {median}.",
    .find = find_in_frames,
};

const Rule rule_frame_gap = {
    .name = "frame_gap",
    .severity = SEVERITY_WARNING,
    .needs = PART(SLICES),
    .help = "The program freezes between two frames.",
    .threshold = "a gap between two engine frames makes their period a hitch",
    .stake = "the longest gap's excess over the median one",
    .sentence = "No frame was under way for {focus_dur} after frame {frame}, at {focus_ts}.",
    .find = find_in_frames,
};
