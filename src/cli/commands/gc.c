#include "analysis/dotnet/gc_stats.h"
#include "cli/headline.h"

static const char *gc_headline(const AnalysisContext *context) {
    Headline line;
    if (!headline_begin(&line, context, gc_stats_summary, "pause_dur")) return NULL;
    headline_add_count(&line, "collections", "collection");
    if (headline_int(&line, "pause_dur") == NULL_INT)
        text_add(&line.text, "; their pauses are not in the trace");
    else
        text_addf(&line.text, " paused the process for %s, %s of the run; longest %s",
                  headline_cell(&line, "pause_dur"), headline_cell(&line, "paused_share"),
                  headline_cell(&line, "max_dur"));
    return headline_end(&line);
}

static const char *reason_label(Arena *arena, const ResultTable *reasons, size_t row) {
    int64_t generation = result_int(reasons, row, "generation");
    if (generation == NULL_INT) return result_text(reasons, row, "reason");
    return text_format(arena, "gen %d %s", (int)generation, result_text(reasons, row, "reason"));
}

const Command command_gc = {
    "gc",
    "Garbage collections and their pauses",
    .about = "A pause runs from when the runtime begins to stop threads until they all run again. Sizes are in bytes "
             "of the heap; CSV and JSON also give each generation before and after.",
    .example = "weft gc app.nettrace --table collections --format csv",
    .parts = PART_GC | PART_ALLOCATIONS,
    .headline = gc_headline,
    .missing = "The trace has no collections: none ran, or they were not recorded. " RECORD_WITH("gc"),
    .sections =
        (const Section[]){{"processes", "By process", gc_stats_summary},
                          {"generations", "By generation", gc_stats_generations},
                          {"reasons", "By reason", gc_stats_reasons},
                          {"intervals", "Paused, over time", gc_stats_intervals, AS_SPARKLINE, .chart = "pause_dur"},
                          {"longest", "Longest pauses", gc_stats_longest, ONLY_LEADERS, .text_rows = 5},
                          {"collections", "Each collection", gc_stats_collections, MAIN_TABLE, .text_rows = 20},
                          {"sizes", "Each generation, before and after", gc_stats_sizes, .text_rows = 5},
                          {"ranges", "Used and reserved", gc_stats_ranges, NOT_IN_TEXT},
                          {0}},
    .brief = {"GC", gc_stats_intervals, "pause_dur", gc_stats_reasons, "share", reason_label, gc_stats_summary,
              "pause_dur"},
};
