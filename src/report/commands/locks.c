#include "analysis/profile/names.h"
#include "analysis/waits/lock_stats.h"
#include "report/command.h"
#include "report/headline.h"

typedef void Options;

static const char *locks_sentence(const AnalysisContext *context, Tally processes) {
    if (processes.count == 0)
        return lock_holds_tally(context).count ? "Locks were taken, and no thread waited for one." : NULL;
    const Group *most = processes.groups.at;
    int64_t run_dur = run_dur_of(context, key_low(most->key));
    Text text = headline_begin(context, key_low(most->key));
    headline_add_count(&text, most->count, "wait");
    if (most->sum == NULL_INT)
        text_add(&text, " for locks; the trace has no end for any");
    else
        text_addf(&text, " for locks took %s, %s of the run%s; longest %s", label_dur(most->sum).text,
                  headline_share(context, most->sum, run_dur), most->sum > run_dur ? " with all threads added up" : "",
                  label_dur(most->max).text);
    return headline_end(&text, processes.groups.count);
}

static const char *locks_headline(const AnalysisContext *context, UNUSED const void *options) {
    return locks_sentence(context, lock_waits_by_process(context));
}

static void locks_brief(Brief *brief) {
    const AnalysisContext *context = &brief->context;
    Tally processes = lock_waits_by_process(context);
    if (!(brief->headline = locks_sentence(context, processes))) return;
    if (processes.count > 0) brief_narrow(brief, key_low(processes.groups.at->key));
    brief_set_time_series(brief, lock_stats_intervals(context, brief->interval_ns), "wait_dur");
    Tally sites = lock_waits_by_site(context);
    EACH_LEADING(const Group, site, brief, sites.groups) {
        brief_add_leader(brief, ratio_of(site->sum, sites.sum),
                         function_short_name(context->arena, trace_text(context->trace, key_low(site->key))));
    }
}

// clang-format off
#define SECTIONS(S) \
    S(processes, lock_stats_summary(context), "By process") \
    S(locks, lock_stats_locks(context), "By lock", MAIN_TABLE) \
    S(sites, lock_stats_sites(context), "By the program's own function") \
    S(stacks, lock_stats_stacks(context), "By call stack") \
    S(owners, lock_stats_owners(context), "By the thread that held the lock") \
    S(holds, lock_stats_holds(context), "Hold times, by lock and thread") \
    S(intervals, lock_stats_intervals(context, interval_ns), "Waiting, over time", AS_SPARKLINE, .chart = "wait_dur") \
    S(waits, lock_stats_longest(context), "Each wait, longest first", .text_rows = 5)
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_locks = {
    "locks",
    "Waits for locks, by lock, call stack and owner",
    .about =
        "The waits of all threads add up, so they can come to more than the run. On Linux, `weft record` sees the locks of any program. "
        ".NET names the lock, and who held it as the wait began, from version 8 on. Java names the last thread to hold a monitor before the wait ended. The Harvester provider also gives hold times.",
    .example = "weft locks app.nettrace --thread pool",
    .parts = PART(CONTENTION) | PART(STACKS),
    .side_parts = PART(WAIT),
    .headline = locks_headline,
    .missing = "The trace has no waits for locks: there were none, or they were not recorded. " RECORD_WITH(
        "contention+stack"),
    .missing_in_java =
        "The recording has no waits for locks. Java usually records only those that take 20 ms, and none of a virtual thread for a ReentrantLock. " RECORD_IN_JAVA(
            "locking-threshold=1ms"),
    .sections = sections,
    .brief_title = "Locks",
    .brief = locks_brief,
};
