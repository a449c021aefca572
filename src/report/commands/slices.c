#include "analysis/slice_stats.h"
#include "report/command.h"
#include "report/headline.h"

typedef SliceFilter Options;

static const Option option_list[] = {NAME_OPTION(name), CATEGORY_OPTION(category), {0}};

static const char *slices_sentence(const AnalysisContext *context, SliceNames all) {
    if (all.names.count == 0) return NULL;
    const SliceStats *most = all.names.at;
    Text text = {.arena = context->arena};
    if (most->durs[MAX_DUR] == 0) return "These slices are moments, and take no time.";
    text_addf(&text, "%s took most: %s in ", trace_text(context->trace, most->name), label_dur(most->outer_dur).text);
    headline_add_count(&text, most->count, "slice");
    if (strcmp(trace_text(context->trace, most->category), "syscall") == 0) text_add(&text, ", sleep included");
    text_addf(&text, "; median %s, longest %s", label_dur(most->durs[P50_DUR]).text,
              label_dur(most->durs[MAX_DUR]).text);
    return headline_end(&text, 1);
}

static const char *slices_headline(const AnalysisContext *context, const void *options) {
    AnalysisContext first = context_with_limit(context, 1);
    return slices_sentence(context, slice_names(&first, *(const Options *)options));
}

static void slices_brief(Brief *brief) {
    const AnalysisContext *context = &brief->context, few = context_with_limit(context, brief->most_leaders);
    SliceNames leading = slice_names(&few, ALL_SLICES);
    if (!(brief->headline = slices_sentence(context, leading))) return;
    brief_set_time_series(brief, slice_stats_intervals(context, ALL_SLICES, brief->interval_ns), "wall_dur");
    VEC_EACH(const SliceStats, stats, leading.names) {
        brief_add_leader(brief, ratio_of(stats->wall_dur, run_dur_of(context, NONE)),
                         text_format(context->arena, "%s, under way", trace_text(context->trace, stats->name)));
    }
}

// clang-format off
#define SECTIONS(S) \
    S(names, slice_stats_names(context, *options), "By name", MAIN_TABLE, .text_rows = 25) \
    S(longest, slice_stats_longest(context, *options), "Longest", ONLY_LEADERS) \
    S(intervals, slice_stats_intervals(context, *options, interval_ns), "Under way, over time", AS_SPARKLINE, .chart = "wall_dur")
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_slices = {
    "slices",
    "Timed regions, such as zones, calls and activities, by name",
    .about =
        "The total counts a name that lies inside itself once. Self time leaves out the slices inside. Wall time is that in which at least one of the name was under way.",
    .example = "weft slices app.nettrace --name 'Request*'",
    .options = {option_list, sizeof(Options)},
    .shows_no_names = true,
    .parts = PART(SLICES),
    .headline = slices_headline,
    .missing =
        "The trace has no slices. If it has events, --pair BEGIN:END makes slices of any two, and --category gc,jit shows the .NET runtime's own. To record .NET activities, add your EventSource and System.Threading.Tasks.TplEventSource:0x80 to dotnet-trace's --providers.",
    .sections = sections,
    .brief_title = "Slices",
    .brief = slices_brief,
};
