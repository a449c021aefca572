#include "analysis/dotnet/exception_stats.h"
#include "report/command.h"
#include "report/headline.h"

typedef struct {
    const char *type;
} Options;

static const Option option_list[] = {TYPE_OPTION(type), {0}};

static const char *exceptions_sentence(const AnalysisContext *context, Tally processes, const char *type) {
    if (processes.count == 0) return NULL;
    const Group *most = processes.groups.at;
    int64_t run_dur = run_dur_of(context, key_low(most->key));
    Text text = headline_begin(context, key_low(most->key));
    headline_add_count(&text, most->count, "throw");
    if (run_dur > 0)
        text_addf(&text, ", %s a second", headline_figure(context, value_per_second(most->count, run_dur), UNIT_RATE));
    if (most->sum != NULL_INT)
        text_addf(&text, ", took %s to reach a catch, %s of the run", label_dur(most->sum).text,
                  headline_share(context, most->sum, run_dur));
    AnalysisContext process = context_for_process(context, key_low(most->key));
    int64_t again = rethrow_count(&process, type);
    if (again > 0) text_addf(&text, "; %s of them only pass an exception on, as at an await", label_count(again).text);
    return headline_end(&text, processes.groups.count);
}

static const char *exceptions_headline(const AnalysisContext *context, const void *options) {
    const char *type = ((const Options *)options)->type;
    return exceptions_sentence(context, throws_by_process(context, type), type);
}

static void exceptions_brief(Brief *brief) {
    const AnalysisContext *context = &brief->context;
    Tally processes = throws_by_process(context, NULL);
    if (!(brief->headline = exceptions_sentence(context, processes, NULL))) return;
    brief_narrow(brief, key_low(processes.groups.at->key));
    brief_set_time_series(brief, exception_stats_intervals(context, NULL, brief->interval_ns), "count");
    Tally types = throws_by_type(context, NULL);
    EACH_LEADING(const Group, type, brief, types.groups) {
        brief_add_leader(brief, ratio_of(type->count, types.count), trace_text(context->trace, key_low(type->key)));
    }
}

// clang-format off
#define SECTIONS(S) \
    S(processes, exception_stats_summary(context, options->type), "By process") \
    S(types, exception_stats_types(context, options->type), "By type") \
    S(sites, exception_stats_sites(context, options->type), "By throw site") \
    S(intervals, exception_stats_intervals(context, options->type, interval_ns), "Over time", .text_rows = 20, .chart = "count") \
    S(throws, exception_stats_throws(context, options->type), "Each throw, and the time of its handlers", MAIN_TABLE) \
    S(handlers, exception_stats_handlers(context, options->type), "Each filter, finally and catch", NOT_IN_TEXT)
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_exceptions = {
    "exceptions",
    "Throws, where they came from and what they cost",
    .about = "Dispatch is the time from a throw until its catch block begins, filters and finally blocks included. "
             "An exception that crosses an await is thrown again there, which counts for the site that threw it first.",
    .example = "weft exceptions app.nettrace --type TimeoutException --table handlers",
    .options = {option_list, sizeof(Options)},
    .parts = PART(EXCEPTIONS) | PART(STACKS),
    .headline = exceptions_headline,
    .missing =
        "The trace has no exceptions: none were thrown, or they were not recorded. " RECORD_WITH("exception+stack"),
    .missing_in_java = "The recording has no exceptions: none were thrown, or they were not recorded. " RECORD_IN_JAVA(
        "exceptions=all"),
    .sections = sections,
    .brief_title = "Exceptions",
    .brief = exceptions_brief,
};
