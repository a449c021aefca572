#include "analysis/dotnet/runtime_stats.h"
#include "analysis/labels.h"
#include "report/command.h"
#include "report/headline.h"

typedef void Options;

static const char *runtime_headline(const AnalysisContext *context, UNUSED const void *options) {
    RuntimeSplit split;
    uint32_t utid = runtime_busiest_thread(context, &split);
    if (utid == NONE) return NULL;
    Text text = {.arena = context->arena};
    text_addf(&text, "%s gave the runtime most:", thread_label(context->arena, context->trace, utid));
    if (split.gc_dur != NULL_INT) text_addf(&text, " %s GC,", headline_share(context, split.gc_dur, split.dur));
    if (split.jit_dur != NULL_INT) text_addf(&text, " %s JIT,", headline_share(context, split.jit_dur, split.dur));
    text_addf(&text, " %s other, of %s", headline_share(context, split.other_dur, split.dur),
              label_dur(split.dur).text);
    return headline_end(&text, 1);
}

// clang-format off
#define SECTIONS(S) \
    S(threads, runtime_stats_threads(context), "By thread") \
    S(longest, runtime_stats_longest(context), "The longest of each thread") \
    S(intervals, runtime_stats_intervals(context, interval_ns), "Each thread in each interval", MAIN_TABLE, .text_rows = 40)
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_runtime = {
    "runtime",
    "Each thread's GC, JIT and other time, per interval",
    .about =
        "A thread counts from its first event to its last. Its GC time is that in which it had the program stopped "
        "or ran a collection; while another thread had it stopped, the time is other, and also shown as paused.",
    .example = "weft runtime app.nettrace --thread main --interval 100ms",
    .shows_no_names = true,
    .parts = PART(GC) | PART(JIT),
    .headline = runtime_headline,
    .missing = "The trace has no collections and no compilations. " RECORD_WITH("gc+jit"),
    .missing_in_java = "The recording has no collections and no compilations. " RECORD_IN_JAVA("settings=profile"),
    .sections = sections,
};
