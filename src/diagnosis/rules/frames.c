/* Rules about frame times: hitches, steady slowness, and freezes between frames. */
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/frames/growth.h"
#include "analysis/why/explain.h"
#include "base/sort.h"
#include "diagnosis/blame_words.h"
#include "diagnosis/breakdown.h"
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

/* `kind` says what the first `count` of the longest frames are. */
static void frames_breakdown_add(const AnalysisContext *context, const Series *series, int64_t count, const char *kind,
                                 Finding *finding) {
    const int64_t *durs = context->trace->frame.dur;
    Breakdown breakdown = {finding, "Frames", UNIT_DUR};
    breakdown_add(&breakdown, text_format(context->arena, "The longest %s, of %s", kind, label_count(count).text),
                  durs[series->longest.at[0]], true);
    breakdown_add(&breakdown,
                  text_format(context->arena, "The median frame, of %s", label_count((int64_t)series->rows.count).text),
                  durs[series->median], false);
}

/* Takes some of a series' frames, which are given longest first, at even steps. Frames that overlap are cut. */
static Blames frames_blame(const AnalysisContext *context, const Diagnosis *diagnosis, Callees *callees,
                           const uint32_t *rows, size_t count) {
    enum { MOST_FRAMES = 500 };
    Explainer *explainer = explainer_new(context->arena, context->trace);
    ThreadSpanVec spans = {0};
    for (size_t i = 0; i < count; i += count / MOST_FRAMES + 1) {
        Stretch stretch = stretch_of_frame(explainer, rows[i]);
        if (stretch.utid != NONE) *VEC_ADD(context->arena, &spans) = (ThreadSpan){stretch.span, stretch.utid};
    }
    sort_records(context->arena, spans.at, spans.count, sizeof(ThreadSpan));
    for (size_t i = 1; i < spans.count; i++)
        spans.at[i].span.start_ts = MAX(spans.at[i].span.start_ts, spans.at[i - 1].span.end_ts),
        spans.at[i].span.end_ts = MAX(spans.at[i].span.start_ts, spans.at[i].span.end_ts);
    Workload workload = diagnosis->workload;
    workload.is_whole = true; /* all of a frame's time counts */
    return blames_find(context, callees, critical_path_find(context, &workload, callees, spans));
}

/* Blames what takes most more of the `count` longest frames than of the others. */
static void path_blame(const AnalysisContext *context, const Diagnosis *diagnosis, const Series *series, size_t count,
                       Finding *finding) {
    enum { MOST_WEIGHED = 50 };
    const double least_share = 0.25;
    if (!diagnosis_has_path(diagnosis)) return;
    Callees callees = callees_new(context->arena, context->trace);
    bool has_usual = finding->rule == &rule_hitch;
    Blames slow = frames_blame(context, diagnosis, &callees, series->longest.at, count),
           usual = frames_blame(context, diagnosis, &callees, series->longest.at + count,
                                has_usual ? series->longest.count - count : 0);
    int64_t all_dur = 0;
    for (size_t i = 0; i < count; i++) all_dur += context->trace->frame.dur[series->longest.at[i]];
    double usual_share = has_usual ? 1 - ratio_of(finding->stake_dur, all_dur) : 0,
           best_share = least_share * (1 - usual_share);
    const Blame *best = NULL;
    int64_t *extra_durs = ARENA_ARRAY(context->arena, int64_t, slow.blames.count);
    for (const Blame *blame = slow.blames.at; blame < slow.blames.at + MIN(slow.blames.count, MOST_WEIGHED); blame++) {
        double share = ratio_of(blame->dur, slow.path.dur);
        VEC_EACH(const Blame, other, usual.blames) {
            if (blames_are_alike(blame, other)) share -= usual_share * ratio_of(other->dur, usual.path.dur);
        }
        extra_durs[blame - slow.blames.at] = llround(share * (double)all_dur);
        if (share > best_share && !blame_is_unexplained(blame)) best = blame, best_share = share;
    }
    if (!best) return;
    const char *advice = finding->advice;
    finding_blame(context, diagnosis, &slow, best, finding);
    if (best->cause == CAUSE_CPU && has_usual) finding->advice = advice;
    Breakdown breakdown = {finding, has_usual ? "The time that hitches add" : "The time of slow frames", UNIT_DUR,
                           has_usual ? finding->stake_dur : all_dur};
    evidence_share(finding, "blamed_share", fmin(ratio_of(extra_durs[best - slow.blames.at], breakdown.whole), 1));
    breakdown_add_blames(context, breakdown, &slow, extra_durs, best);
}

/* Hitches recur if three in four come after about the same time. */
static void period_add(const AnalysisContext *context, const Series *series, size_t count, Finding *finding) {
    enum { LEAST_GAPS = 3 };
    const FrameTable *frames = &context->trace->frame;
    uint32_t *rows = memcpy(ARENA_ARRAY(context->arena, uint32_t, count), series->longest.at, count * sizeof *rows);
    sort_indexes(context->arena, frames->ts, rows, count);
    IntVec gaps = {0}, steps = {0};
    for (size_t i = 1, first = 0; i < count; i++) {
        if (frames->number[rows[i]] == frames->number[rows[i - 1]] + 1) continue; /* one hitch of several frames */
        *VEC_ADD(context->arena, &gaps) = frames->ts[rows[i]] - frames->ts[rows[first]];
        *VEC_ADD(context->arena, &steps) = frames->number[rows[i]] - frames->number[rows[first]];
        first = i;
    }
    if (gaps.count < LEAST_GAPS) return;
    sort_ints(context->arena, gaps.at, gaps.count);
    sort_ints(context->arena, steps.at, steps.count);
    int64_t period = gaps.at[gaps.count / 2], step = steps.at[steps.count / 2];
    size_t in_time = 0, in_step = 0;
    for (size_t i = 0; i < gaps.count; i++)
        in_time += llabs(gaps.at[i] - period) <= period / 10, in_step += steps.at[i] == step;
    if (4 * MAX(in_time, in_step) < 3 * gaps.count) return;
    evidence_dur(finding, "period", period);
    evidence_count(finding, "step", 4 * in_step >= 3 * gaps.count ? step : NULL_INT);
}

static void find_hitches(const AnalysisContext *context, const Diagnosis *diagnosis, const Series *series,
                         const GrowthVec *grown, FindingVec *found) {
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
    evidence_text(finding, "zone", finding->culprit);
    path_blame(context, diagnosis, series, (size_t)count, finding);
    frames_breakdown_add(context, series, count, "hitch", finding);
    period_add(context, series, (size_t)count, finding);
    if (finding->cause != CAUSE_NONE) finding->drilldown.command = "why";
}

/* The report knows no budget, so it allows for a game that aims at 30 frames a second. */
static void find_slow_frames(const AnalysisContext *context, const Diagnosis *diagnosis, const Series *series,
                             FindingVec *found) {
    enum { SLOW_NS = 35 * NS_PER_MS };
    const FrameTable *frames = &context->trace->frame;
    int64_t count = 0, stake_dur = 0;
    if (frames->dur[series->median] <= SLOW_NS) return;
    for (; (size_t)count < series->longest.count && frames->dur[series->longest.at[count]] > SLOW_NS; count++)
        stake_dur += frames->dur[series->longest.at[count]] - SLOW_NS;
    Finding *finding = frames_finding_new(context, found, &rule_slow_frames, series, count, stake_dur);
    path_blame(context, diagnosis, series, (size_t)count, finding);
    frames_breakdown_add(context, series, count, "slow frame", finding);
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
    Breakdown breakdown = {finding, "Gaps between frames", UNIT_DUR};
    breakdown_add(&breakdown, text_format(context->arena, "After frame %" PRId64, frames->number[before]),
                  span_dur(widest), true);
    breakdown_add(&breakdown, "The median", usual_dur, false);
}

static void find_in_frames(const AnalysisContext *context, const Diagnosis *diagnosis, FindingVec *found) {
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
            find_hitches(context, diagnosis, &leading.at[i], &grown[next++], found);
        find_slow_frames(context, diagnosis, &leading.at[i], found);
        find_gap(context, &leading.at[i], found);
    }
}

const Rule rule_hitch = {
    .name = "hitch",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_NONE,
    .advice = "Spread that work over several frames, or move it off the frame's thread.",
    .needs = PART(SLICES),
    .help = "Some frames take much longer than the rest.",
    .threshold = "among 3 or more frames, one takes twice the median and 8 ms more, or four times and 1 ms more",
    .stake = "their excess over the median",
    .sentence =
        "[{who} {does} for {blamed_share} of the time that hitches add" BLAME_DETAIL
        ". {count} of {frames} frames hitched"
        "|{count} of {frames} frames{several? in {process}|} hitched[, and in the worst {zone:short} grew by {growth}[ and {second:short} by {second_growth}]"
        "|, and no one zone explains it]]"
        "[; they recur every {period}[, or {step} frames]]. "
        "Frame {frame}, at {focus_ts}, took {focus_dur} against a median of {median}.",
    .find = find_in_frames,
};

const Rule rule_slow_frames = {
    .name = "slow_frames",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_NONE,
    .advice = "Find what takes most of a usual frame.",
    .needs = PART(SLICES),
    .help = "Most frames are too slow for 30 a second.",
    .threshold = "the median frame takes over 35 ms",
    .stake = "the frames' excess over that",
    .sentence = "[{who} {does} for {blamed_share} of the time of slow frames" BLAME_DETAIL
                ". ]{count} of {frames} frames{several? in {process}|} are too slow for 30 a second; "
                "the median takes {median}.",
    .find = find_in_frames,
};

const Rule rule_frame_gap = {
    .name = "frame_gap",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_NONE,
    .advice = "Find what ran between the two frames.",
    .needs = PART(SLICES),
    .help = "The program freezes between two frames.",
    .threshold = "a gap between two engine frames makes their period a hitch",
    .stake = "the longest gap's excess over the median one",
    .sentence = "No frame was under way for {focus_dur} after frame {frame}, at {focus_ts}.",
    .find = find_in_frames,
};
