#include "analysis/dotnet/lock_stats.h"
#include "analysis/profile/names.h"
#include "cli/headline.h"

static const char *locks_headline(const AnalysisContext *context) {
    Headline line;
    if (!headline_begin(&line, context, lock_stats_summary, "wait_dur"))
        return lock_stats_holds(context)->row_count ? "Locks were taken, and no thread waited for one." : NULL;
    headline_add_count(&line, "waits", "wait");
    if (headline_int(&line, "wait_dur") == NULL_INT)
        text_add(&line.text, " for locks; the trace has no end for any");
    else
        text_addf(&line.text, " for locks took %s, %s of the run; longest %s", headline_cell(&line, "wait_dur"),
                  headline_cell(&line, "wait_share"), headline_cell(&line, "max_dur"));
    return headline_end(&line);
}

static const char *waiter_label(Arena *arena, const ResultTable *sites, size_t row) {
    return function_short_name(arena, result_text(sites, row, "own_code"));
}

const Command command_locks = {
    "locks",
    "Waits for locks, by lock, call stack and owner",
    .about = "The waits of all threads add up, so they can come to more than the run. The runtime names the lock and "
             "its owner from .NET 8 on. The Harvester provider also gives hold times.",
    .example = "weft locks app.nettrace --thread pool",
    .parts = PART_CONTENTION | PART_STACKS,
    .headline = locks_headline,
    .missing = "The trace has no waits for locks: there were none, or they were not recorded. " RECORD_WITH(
        "contention+stack"),
    .sections =
        (const Section[]){{"processes", "By process", lock_stats_summary},
                          {"locks", "By lock", lock_stats_locks, MAIN_TABLE},
                          {"sites", "By the program's own function", lock_stats_sites, NOT_IN_TEXT},
                          {"stacks", "By call stack", lock_stats_stacks},
                          {"owners", "By the thread that held the lock when the wait began", lock_stats_owners},
                          {"holds", "Hold times, by lock and thread", lock_stats_holds},
                          {"intervals", "Waiting, over time", lock_stats_intervals, AS_SPARKLINE, .chart = "wait_dur"},
                          {"waits", "Each wait, longest first", lock_stats_longest, .text_rows = 5},
                          {0}},
    .brief = {"Locks", lock_stats_intervals, "wait_dur", lock_stats_sites, "share", waiter_label, lock_stats_summary,
              "wait_dur"},
};
