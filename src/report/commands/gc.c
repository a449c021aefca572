#include "analysis/dotnet/gc_stats.h"
#include "model/java.h"
#include "report/command.h"
#include "report/headline.h"

typedef void Options;

/* `all` is not empty. */
static const GcTotals *most_paused(GcTotalsVec all) {
    const GcTotals *most = all.at;
    VEC_EACH(const GcTotals, gc, all) most = int_or(gc->pause_dur, 0) > int_or(most->pause_dur, 0) ? gc : most;
    return most;
}

static const char *gc_sentence(const AnalysisContext *context, GcTotalsVec all) {
    if (all.count == 0) return NULL;
    const GcTotals *gc = most_paused(all);
    Text text = headline_begin(context, gc->upid);
    headline_add_count(&text, gc->count, "collection");
    if (gc->pause_dur == NULL_INT)
        text_add(&text, "; their pauses are not in the trace");
    else
        text_addf(&text, " paused the process for %s, %s of the run; longest %s", label_dur(gc->pause_dur).text,
                  headline_share(context, gc->pause_dur, run_dur_of(context, gc->upid)),
                  headline_dur(context, percentile_of(gc->pauses, 100)));
    return headline_end(&text, all.count);
}

static const char *gc_headline(const AnalysisContext *context, UNUSED const void *options) {
    return gc_sentence(context, gc_totals(context, ALL_COLLECTIONS));
}

static void gc_brief(Brief *brief) {
    const AnalysisContext *context = &brief->context;
    const GcTable *gcs = &context->trace->gc;
    GcTotalsVec all = gc_totals(context, ALL_COLLECTIONS);
    if (!(brief->headline = gc_sentence(context, all))) return;
    brief_narrow(brief, most_paused(all)->upid);
    brief_set_time_series(brief, gc_stats_intervals(context, brief->interval_ns), "pause_dur");
    Tally reasons = collections_by_reason(context, ALL_COLLECTIONS);
    EACH_LEADING(const Group, group, brief, reasons.groups) {
        const char *reason = trace_text(context->trace, gcs->reason[group->max_row]);
        const char *generation = generation_name(context->trace, group->max_row);
        brief_add_leader(brief, ratio_of(group->sum, reasons.sum),
                         generation ? text_format(context->arena, "%s %s", generation, reason) : reason);
    }
}

// clang-format off
#define SECTIONS(S) \
    S(processes, gc_stats_summary(context), "By process") \
    S(generations, gc_stats_generations(context), "By generation") \
    S(reasons, gc_stats_reasons(context), "By reason") \
    S(intervals, gc_stats_intervals(context, interval_ns), "Paused, over time", AS_SPARKLINE, .chart = "pause_dur") \
    S(longest, gc_stats_longest(context), "Longest pauses", ONLY_LEADERS, .text_rows = 5) \
    S(collections, gc_stats_collections(context), "Each collection", MAIN_TABLE, .text_rows = 20) \
    S(sizes, gc_stats_sizes(context), "Each generation, before and after", .text_rows = 5) \
    S(ranges, gc_stats_ranges(context), "Used and reserved", NOT_IN_TEXT)
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_gc = {
    "gc",
    "Garbage collections and their pauses",
    .about = "A pause runs from when the runtime begins to stop threads until they all run again. Sizes are in bytes "
             "of the heap; CSV and JSON also give each generation before and after.",
    .example = "weft gc app.nettrace --table collections --format csv",
    .shows_no_names = true,
    .parts = PART(GC) | PART(ALLOCATIONS),
    .headline = gc_headline,
    .missing = "The trace has no collections of .NET or Java: none ran, or they were not recorded. " RECORD_WITH("gc"),
    .missing_in_java =
        "The recording has no collections: none ran, or they were not recorded. " RECORD_IN_JAVA("gc=normal"),
    .sections = sections,
    .brief_title = "GC",
    .brief = gc_brief,
};
