#include "analysis/dotnet/runtime_stats.h"
#include "cli/headline.h"

static const char *runtime_headline(const AnalysisContext *context) {
    AnalysisContext first = context_with_limit(context, 1);
    Headline line = {context, runtime_stats_threads(&first), .text.arena = context->arena};
    if (line.summary->row_count == 0) return NULL;
    text_addf(&line.text, "%s gave the runtime most:",
              thread_label(context->arena, context->trace, (uint32_t)headline_int(&line, "utid")));
    if (headline_int(&line, "gc_dur") != NULL_INT) text_addf(&line.text, " %s GC,", headline_cell(&line, "gc_share"));
    if (headline_int(&line, "jit_dur") != NULL_INT)
        text_addf(&line.text, " %s JIT,", headline_cell(&line, "jit_share"));
    text_addf(&line.text, " %s other, of %s", headline_cell(&line, "other_share"), headline_cell(&line, "dur"));
    return headline_end(&line);
}

const Command command_runtime = {
    "runtime",
    "Each thread's GC, JIT and other time, per interval",
    .about =
        "A thread counts from its first event to its last. Its GC time is that in which it had the program stopped "
        "or ran a collection; while another thread had it stopped, the time is other, and also shown as paused.",
    .example = "weft runtime app.nettrace --thread main --interval 100ms",
    .parts = PART_GC | PART_JIT,
    .headline = runtime_headline,
    .missing = "The trace has no collections and no compilations. " RECORD_WITH("gc+jit"),
    .sections = (const Section[]){{"threads", "By thread", runtime_stats_threads},
                                  {"longest", "The longest of each thread", runtime_stats_longest},
                                  {"intervals", "Each thread in each interval", runtime_stats_intervals, MAIN_TABLE,
                                   .text_rows = 40},
                                  {0}},
};
