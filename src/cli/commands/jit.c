#include "analysis/dotnet/jit_stats.h"
#include "cli/headline.h"

static const char *jit_headline(const AnalysisContext *context) {
    Headline line;
    if (!headline_begin(&line, context, jit_stats_summary, "self_dur")) return NULL;
    headline_add_count(&line, "compilations", "compilation");
    if (headline_int(&line, "self_dur") == NULL_INT)
        text_add(&line.text, "; their times are recorded only at the verbose level");
    else if (headline_int(&line, "foreground_dur") == 0)
        text_addf(&line.text, " took %s, all on the side with no caller waiting", headline_cell(&line, "self_dur"));
    else
        text_addf(&line.text, " took %s; callers waited for %s, %s of the run", headline_cell(&line, "self_dur"),
                  headline_cell(&line, "foreground_dur"), headline_cell(&line, "foreground_share"));
    return headline_end(&line);
}

const Command command_jit = {
    "jit",
    "Compilations, by tier, module and method",
    .about = "Times are elapsed, and totals leave out compilations nested in another. Foreground time is that in which "
             "a caller waited, as opposed to recompiling on the side.",
    .example = "weft jit app.nettrace --time ..2s",
    .parts = PART_JIT,
    .headline = jit_headline,
    .missing = "The trace has no compilations: none ran, or they were not recorded. " RECORD_WITH("jit+loader"),
    .sections =
        (const Section[]){{"processes", "By process", jit_stats_summary},
                          {"tiers", "By tier", jit_stats_tiers},
                          {"modules", "By module", jit_stats_modules},
                          {"intervals", "Compiling, over time", jit_stats_intervals, AS_SPARKLINE, .chart = "self_dur"},
                          {"slowest", "Slowest", jit_stats_slowest, ONLY_LEADERS},
                          {"compilations", "Each compilation", jit_stats_compilations, MAIN_TABLE},
                          {0}},
    .brief = {"JIT", jit_stats_intervals, "self_dur", jit_stats_modules, "share", NULL, jit_stats_summary, "self_dur",
              .label_column = "module"},
};
