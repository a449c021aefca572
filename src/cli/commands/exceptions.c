#include "analysis/dotnet/exception_stats.h"
#include "cli/headline.h"

static const char *exceptions_headline(const AnalysisContext *context) {
    Headline line;
    if (!headline_begin(&line, context, exception_stats_summary, "throws")) return NULL;
    headline_add_count(&line, "throws", "throw");
    if (result_value(line.summary, line.row, "per_second").kind != VALUE_NULL)
        text_addf(&line.text, ", %s a second", headline_cell(&line, "per_second"));
    if (headline_int(&line, "dispatch_dur") != NULL_INT)
        text_addf(&line.text, ", took %s to reach a catch, %s of the run", headline_cell(&line, "dispatch_dur"),
                  headline_cell(&line, "dispatch_share"));
    return headline_end(&line);
}

const Command command_exceptions = {
    "exceptions",
    "Throws, where they came from and what they cost",
    .about = "Dispatch is the time from a throw until its catch block begins, filters and finally blocks included.",
    .example = "weft exceptions app.nettrace --type TimeoutException --table handlers",
    .options = OPTION_BIT(TYPE),
    .parts = PART_EXCEPTIONS | PART_STACKS,
    .headline = exceptions_headline,
    .missing =
        "The trace has no exceptions: none were thrown, or they were not recorded. " RECORD_WITH("exception+stack"),
    .sections =
        (const Section[]){{"processes", "By process", exception_stats_summary},
                          {"types", "By type", exception_stats_types},
                          {"sites", "By throw site", exception_stats_sites},
                          {"intervals", "Over time", exception_stats_intervals, .text_rows = 20, .chart = "count"},
                          {"throws", "Each throw, and the time of its handlers", exception_stats_throws, MAIN_TABLE},
                          {"handlers", "Each filter, finally and catch", exception_stats_handlers, NOT_IN_TEXT},
                          {0}},
    .brief = {"Exceptions", exception_stats_intervals, "count", exception_stats_types, "share", NULL,
              exception_stats_summary, "throws", .label_column = "type"},
};
