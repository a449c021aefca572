#include "analysis/slice_stats.h"
#include "cli/headline.h"

static const char *slices_headline(const AnalysisContext *context) {
    AnalysisContext first = context_with_limit(context, 1);
    Headline line = {context, slice_stats_names(&first), .text.arena = context->arena};
    if (line.summary->row_count == 0) return NULL;
    text_addf(&line.text, "%s took most: %s in ", result_text(line.summary, 0, "name"),
              headline_cell(&line, "outer_dur"));
    headline_add_count(&line, "count", "slice");
    if (strcmp(result_text(line.summary, 0, "category"), "syscall") == 0) text_add(&line.text, ", sleep included");
    text_addf(&line.text, "; median %s, longest %s", headline_cell(&line, "p50_dur"), headline_cell(&line, "max_dur"));
    return headline_end(&line);
}

static const char *name_label(Arena *arena, const ResultTable *names, size_t row) {
    return text_format(arena, "%s, under way", result_text(names, row, "name"));
}

const Command command_slices = {
    "slices",
    "Timed regions, such as zones, calls and activities, by name",
    .about =
        "The total counts a name that lies inside itself once. Self time leaves out the slices inside. Wall time is that in which at least one of the name was under way.",
    .example = "weft slices app.nettrace --name 'Request*'",
    .options = OPTION_BIT(NAME) | OPTION_BIT(CATEGORY),
    .parts = PART_SLICES,
    .headline = slices_headline,
    .missing =
        "The trace has no slices. If it has events, --pair BEGIN:END makes slices of any two, and --category gc,jit shows the .NET runtime's own. To record .NET activities, add your EventSource and System.Threading.Tasks.TplEventSource:0x80 to dotnet-trace's --providers.",
    .sections = (const Section[]){{"names", "By name", slice_stats_names, MAIN_TABLE, .text_rows = 25},
                                  {"longest", "Longest", slice_stats_longest, ONLY_LEADERS},
                                  {"intervals", "Under way, over time", slice_stats_intervals, AS_SPARKLINE,
                                   .chart = "wall_dur"},
                                  {0}},
    .brief = {"Slices", slice_stats_intervals, "wall_dur", slice_stats_names, "wall_share", name_label},
};
