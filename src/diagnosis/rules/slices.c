/* Rules about slices, whatever format they came from. */
#include "analysis/profile/names.h"
#include "analysis/slice_totals.h"
#include "analysis/tally.h"
#include "diagnosis/breakdown.h"
#include "diagnosis/rules.h"

/* A profiler's own span, or the wrapper in which Chromium runs any task. */
static bool slice_says_nothing(const Trace *trace, const SliceStats *stats) {
    return pattern_matches(
        "CpuProfiler::*,ProfilerStep*,PyTorch Profiler*,Profile,Tracing*,overhead,*RunTask,ThreadControllerImpl::*,Receive mojo *",
        trace_text(trace, stats->name));
}

/* Finds the one slice that stands furthest above the others of its name. */
static void find_slow_slice(const AnalysisContext *context, SliceChoice *choice, SliceStatsVec all, FindingVec *found) {
    enum { LEAST_COUNT = 10, LEAST_TIMES_P95 = 5, LEAST_EXCESS_NS = 100 * NS_PER_MS };
    const Trace *trace = context->trace;
    const SliceStats *worst = NULL;
    int64_t worst_excess = LEAST_EXCESS_NS - 1;
    SliceStatsVec long_ones = {0};
    VEC_EACH(const SliceStats, stats, all) {
        if (stats->count >= LEAST_COUNT && stats->durs[MAX_DUR] >= LEAST_EXCESS_NS &&
            !slice_says_nothing(trace, stats) &&
            strcmp(trace_text(trace, stats->category), "syscall") != 0) /* a long one is mostly a sleep */
            *VEC_ADD(context->arena, &long_ones) = *stats;
    }
    slice_percentiles_find(context, choice, long_ones);
    VEC_EACH(const SliceStats, stats, long_ones) {
        int64_t max_dur = stats->durs[MAX_DUR], p50_dur = stats->durs[P50_DUR];
        /* Among few, the longest lifts the 95th percentile itself, so the median has to stand in. */
        int64_t usual_dur = stats->count >= 40 ? stats->durs[P95_DUR] : 2 * p50_dur;
        if (p50_dur != 0 && max_dur / LEAST_TIMES_P95 >= usual_dur && max_dur - p50_dur > worst_excess)
            worst = stats, worst_excess = max_dur - p50_dur;
    }
    if (!worst) return;
    Finding *finding = finding_new(context, found, &rule_slow_slice, NONE, worst_excess, "why");
    finding->culprit = trace_text(trace, worst->name);
    finding->drilldown.options[0] = (DrilldownOption){"slice", finding->culprit};
    finding->focus = span_from(trace->slice.ts[worst->longest], worst->durs[MAX_DUR]);
    evidence_count(finding, "count", worst->count);
    evidence_dur(finding, "median", worst->durs[P50_DUR]);
}

/* Looks only at the program's own code: the length of a system call or an activity is mostly waiting. */
static void find_dominant_slice(const AnalysisContext *context, SliceStatsVec all, FindingVec *found) {
    const double least_share = 0.1;
    int64_t *self_durs = ARENA_ARRAY(context->arena, int64_t, all.count), all_dur = 0;
    VEC_EACH(const SliceStats, stats, all) {
        if (!pattern_matches("syscall,interrupt,dpc,activity,benchmark", trace_text(context->trace, stats->category)) &&
            !slice_says_nothing(context->trace, stats))
            all_dur += self_durs[stats - all.at] = stats->self_dur;
    }
    if (all_dur <= 0) return;
    IndexVec order = order_descending(context->arena, self_durs, all.count);
    const SliceStats *best = &all.at[order.at[0]];
    if ((double)best->self_dur < least_share * (double)all_dur) return;
    Finding *finding = finding_new(context, found, &rule_dominant_slice, NONE, best->self_dur, "tree");
    finding->culprit = trace_text(context->trace, best->name);
    finding->drilldown.options[0] = (DrilldownOption){"weight", "slices"};
    finding->drilldown.options[1] = (DrilldownOption){"bottom-up"};
    evidence_count(finding, "count", best->count);
    evidence_share(finding, "share", ratio_of(best->self_dur, all_dur));
    Breakdown breakdown = {finding, "The self time of the program's own slices", UNIT_DUR, all_dur};
    for (size_t i = 0; i < order.count && self_durs[order.at[i]] > 0 && breakdown_has_room(&breakdown, false); i++) {
        const SliceStats *stats = &all.at[order.at[i]];
        breakdown_add(&breakdown, function_short_name(context->arena, trace_text(context->trace, stats->name)),
                      stats->self_dur, i == 0)
            ->count = stats->count;
    }
}

static void find_in_slices(const AnalysisContext *context, UNUSED const Diagnosis *diagnosis, FindingVec *found) {
    enum { MOST_NAMES = 10000 }; /* those of least total time cannot matter */
    SliceChoice choice = slice_choice_new(context, (SliceFilter){.only_work = true}, false);
    SliceStatsVec all = slice_totals(context, &choice), leading = {0};
    int64_t *total_durs = ARENA_ARRAY(context->arena, int64_t, all.count);
    for (size_t i = 0; i < all.count; i++) total_durs[i] = all.at[i].total_dur;
    IndexVec order = order_descending(context->arena, total_durs, all.count);
    for (size_t i = 0; i < MIN(order.count, MOST_NAMES); i++) *VEC_ADD(context->arena, &leading) = all.at[order.at[i]];
    find_slow_slice(context, &choice, leading, found);
    find_dominant_slice(context, leading, found);
}

const Rule rule_slow_slice = {
    .name = "slow_slice",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_NONE,
    .advice = "Find what that one did that the others did not.",
    .needs = PART(SLICES),
    .help = "One slice takes much longer than the others of its name.",
    .threshold =
        "among 10 or more slices of a name that are a thread's own work and no system calls, one takes 100 ms more than the median and 5 "
        "times the 95th percentile (10 times the median, under 40)",
    .stake = "its excess over the median",
    .sentence = "One {culprit}, at {focus_ts}, took {focus_dur}; the median of its {count} is {median}.",
    .stands_alone = true,
    .find = find_in_slices,
};

const Rule rule_dominant_slice = {
    .name = "dominant_slice",
    .severity = SEVERITY_INFO,
    .cause = CAUSE_NONE,
    .advice = "If that is more than it should take, put slices inside it, or record stack samples.",
    .needs = PART(SLICES),
    .ranks_last = true,
    .help = "The slices of one name hold the most time.",
    .threshold =
        "one name has the most self time, and 10% of all, among a thread's own slices other than system calls, interrupts, "
        "activities and clang's totals",
    .stake = "that time",
    .sentence = "{culprit:short} has the most self time: {stake} in {count} slice{count?|s}, or {share} of all.",
    .stands_alone = true,
    .find = find_in_slices,
};
