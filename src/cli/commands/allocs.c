#include "analysis/dotnet/allocation_stats.h"
#include "cli/headline.h"

static const char *allocs_headline(const AnalysisContext *context) {
    Headline line;
    if (!headline_begin(&line, context, allocation_stats_summary, "bytes")) return NULL;
    int64_t bytes = headline_int(&line, "bytes"), large = headline_int(&line, "large_bytes");
    text_addf(&line.text, "About %s was allocated", label_bytes(int_or(bytes, 0)).text);
    if (result_value(line.summary, line.row, "bytes_per_second").kind != VALUE_NULL)
        text_addf(&line.text, ", at %s", headline_cell(&line, "bytes_per_second"));
    if (large > 0 && bytes > 0)
        text_addf(&line.text, "; %s of it in large objects", label_share((double)large / (double)bytes).text);
    return headline_end(&line);
}

const Command command_allocs = {
    "allocs",
    "Allocated bytes, by type, thread and call stack",
    .about = "The runtime notes one object in about every 100 kB, and that object stands for all of them: totals are "
             "close, and small shares are rough.",
    .example = "weft allocs app.nettrace --type 'System.Byte[]'",
    .options = OPTION_BIT(TYPE) | OPTION_BIT(KIND),
    .kind = {"tick|sampled|object", "Only this kind of record; the first of these that a process has unless told"},
    .parts = PART_ALLOCATIONS | PART_STACKS,
    .headline = allocs_headline,
    .missing = "The trace has no allocation events. " RECORD_WITH("gc+stack"),
    .sections = (const Section[]){{"processes", "By process", allocation_stats_summary},
                                  {"types", "By type", allocation_stats_types, MAIN_TABLE},
                                  {"threads", "By thread", allocation_stats_threads, .text_rows = 5},
                                  {"stacks", "By call stack", allocation_stats_stacks},
                                  {"intervals", "Allocated, over time", allocation_stats_intervals, AS_SPARKLINE,
                                   .chart = "bytes"},
                                  {0}},
    .brief = {"Allocation", allocation_stats_intervals, "bytes", allocation_stats_types, "share", NULL,
              allocation_stats_summary, "bytes", .label_column = "type"},
};
