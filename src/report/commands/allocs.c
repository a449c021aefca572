#include "analysis/dotnet/allocation_stats.h"
#include "report/headline.h"
#include "report/weights.h"

typedef AllocationFilter Options;

static const Option option_list[] = {TYPE_OPTION(type),
                                     {AS_CHOICE(kind), "kind", ALLOCATION_KINDS,
                                      "Only this kind of record (default: the first of these that a process has)",
                                      OPTION_NARROWS | OPTION_WIDENS},
                                     {0}};

static const char *allocs_sentence(const AnalysisContext *context, Tally processes) {
    if (processes.count == 0) return NULL;
    const Group *most = processes.groups.at;
    Text text = headline_begin(context, key_low(most->key));
    Value rate = value_per_second(most->sum, run_dur_of(context, key_low(most->key)));
    text_addf(&text, "About %s was allocated", label_bytes(int_or(most->sum, 0)).text);
    if (rate.kind != VALUE_NULL) text_addf(&text, ", at %s", headline_figure(context, rate, UNIT_BYTES_PER_SECOND));
    if (most->extra[HEAP_LARGE] > 0 && most->sum > 0)
        text_addf(&text, "; %s of it in large objects", headline_share(context, most->extra[HEAP_LARGE], most->sum));
    return headline_end(&text, processes.groups.count);
}

static const char *allocs_headline(const AnalysisContext *context, const void *options) {
    return allocs_sentence(context, allocations_by_process(context, *(const Options *)options));
}

static void allocs_brief(Brief *brief) {
    const AnalysisContext *context = &brief->context;
    Tally processes = allocations_by_process(context, ALL_ALLOCATIONS);
    if (!(brief->headline = allocs_sentence(context, processes))) return;
    brief_narrow(brief, key_low(processes.groups.at->key));
    brief_set_time_series(brief, allocation_stats_intervals(context, ALL_ALLOCATIONS, brief->interval_ns), "bytes");
    Tally types = allocations_by_type(context, ALL_ALLOCATIONS);
    EACH_LEADING(const Group, type, brief, types.groups) {
        brief_add_leader(brief, ratio_of(type->sum, types.sum), trace_text(context->trace, key_low(type->key)));
    }
}

// clang-format off
#define SECTIONS(S) \
    S(processes, allocation_stats_summary(context, *options), "By process") \
    S(types, allocation_stats_types(context, *options), "By type", MAIN_TABLE) \
    S(threads, allocation_stats_threads(context, *options), "By thread", .text_rows = 5) \
    S(stacks, allocation_stats_stacks(context, *options), "By call stack") \
    S(intervals, allocation_stats_intervals(context, *options, interval_ns), "Allocated, over time", AS_SPARKLINE, .chart = "bytes")
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_allocs = {
    "allocs",
    "Allocated bytes, by type, thread and call stack",
    .about =
        ".NET notes one object in about every 100 kB, and Java a few hundred a second. Each stands for all since the last: totals are "
        "close, and small shares are rough.",
    .example = "weft allocs app.nettrace --type 'System.Byte[]'",
    .options = {option_list, sizeof(Options)},
    .parts = PART(ALLOCATIONS) | PART(STACKS),
    .headline = allocs_headline,
    .missing = "The trace has no allocation events. " RECORD_WITH("gc+stack"),
    .missing_in_java = "The recording has no allocation events. " RECORD_IN_JAVA("settings=profile"),
    .sections = sections,
    .brief_title = "Allocation",
    .brief = allocs_brief,
};
