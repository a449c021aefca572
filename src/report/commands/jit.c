#include "analysis/dotnet/jit_stats.h"
#include "report/command.h"
#include "report/headline.h"

typedef CompilationFilter Options;

static const Option option_list[] = {
    {AS_SWITCH(only_foreground), "foreground", NULL, "Only the compilations that a caller waited for", OPTION_NARROWS},
    {0}};

static const char *jit_sentence(const AnalysisContext *context, Tally processes) {
    if (processes.count == 0) return NULL;
    const Group *most = processes.groups.at;
    int64_t waited_dur = most->extra[JIT_FOREGROUND_DUR];
    Text text = headline_begin(context, key_low(most->key));
    headline_add_count(&text, most->count, "compilation");
    if (most->sum == NULL_INT)
        text_add(&text, "; their times are recorded only at the verbose level");
    else if (waited_dur == 0)
        text_addf(&text, " took %s, all on the side with no caller waiting", label_dur(most->sum).text);
    else
        text_addf(&text, " took %s; callers waited for %s, %s of the run", label_dur(most->sum).text,
                  headline_dur(context, waited_dur),
                  headline_share(context, waited_dur, run_dur_of(context, key_low(most->key))));
    return headline_end(&text, processes.groups.count);
}

static const char *jit_headline(const AnalysisContext *context, const void *options) {
    return jit_sentence(context, compilations_tally(context, *(const Options *)options, NULL));
}

static void jit_brief(Brief *brief) {
    const AnalysisContext *context = &brief->context;
    Tally processes = compilations_tally(context, ALL_COMPILATIONS, NULL);
    if (!(brief->headline = jit_sentence(context, processes))) return;
    brief_narrow(brief, key_low(processes.groups.at->key));
    brief_set_time_series(brief, jit_stats_intervals(context, ALL_COMPILATIONS, brief->interval_ns), "self_dur");
    Tally modules = compilations_tally(context, ALL_COMPILATIONS, context->trace->jit.module);
    EACH_LEADING(const Group, module, brief, modules.groups) {
        brief_add_leader(brief, ratio_of(module->sum, modules.sum), trace_text(context->trace, key_low(module->key)));
    }
}

// clang-format off
#define SECTIONS(S) \
    S(processes, jit_stats_summary(context, *options), "By process") \
    S(tiers, jit_stats_tiers(context, *options), "By tier") \
    S(modules, jit_stats_modules(context, *options), "By module") \
    S(intervals, jit_stats_intervals(context, *options, interval_ns), "Compiling, over time", AS_SPARKLINE, .chart = "self_dur") \
    S(slowest, jit_stats_slowest(context, *options), "Slowest", ONLY_LEADERS) \
    S(compilations, jit_stats_compilations(context, *options), "Each compilation", MAIN_TABLE)
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_jit = {
    "jit",
    "Compilations, by tier, module and method",
    .about = "Times are elapsed, and totals leave out compilations nested in another. Foreground time is that in which "
             "a caller waited, as opposed to recompiling on the side.",
    .example = "weft jit app.nettrace --time ..2s",
    .options = {option_list, sizeof(Options)},
    .shows_no_names = true,
    .parts = PART(JIT),
    .headline = jit_headline,
    .missing = "The trace has no compilations: none ran, or they were not recorded. " RECORD_WITH("jit+loader"),
    .missing_in_java =
        "The recording has no compilations. Java usually records only those that take a second. " RECORD_IN_JAVA(
            "jdk.Compilation#threshold=0ms"),
    .sections = sections,
    .brief_title = "JIT",
    .brief = jit_brief,
};
