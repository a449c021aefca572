#include "analysis/labels.h"
#include "analysis/sched/thread_stats.h"
#include "report/command.h"
#include "report/headline.h"

typedef void Options;

static bool has_wakeups(const Trace *trace) {
    const ThreadStateTable *states = &trace->thread_state;
    for (uint32_t row = 0; row < states->table.count; row++)
        if (states->waker_utid[row] != NONE) return true;
    return false;
}

static const char *threads_headline(const AnalysisContext *context, UNUSED const void *options) {
    const Trace *trace = context->trace;
    SchedTotalsList threads = sched_by_thread(context);
    if (threads.rows.count == 0) return NULL;
    const SchedTotals *most = threads.rows.at;
    Text text = {.arena = context->arena};
    text_addf(&text, "%s of %s ran most: %s, %s of the CPU time; ", thread_label(context->arena, trace, most->id),
              process_label(context->arena, trace, thread_process(trace, most->id)), label_dur(most->running_dur).text,
              headline_share(context, most->running_dur, threads.running_dur));
    if (most->ready_dur == NULL_INT) {
        text_addf(&text, "it slept for %s. The trace does not tell sleep from waiting for a core",
                  label_dur(most->wait_dur).text);
        return headline_end(&text, 1);
    }
    text_addf(&text, "it was ready for %s and waited for %s", label_dur(most->ready_dur).text,
              label_dur(most->wait_dur).text);
    if (!has_wakeups(trace))
        text_add(
            &text,
            ". The trace has no wake-ups (sched_waking, or xperf's DISPATCHER), so ready time is only that after a preemption, and the rest counts as waiting");
    return headline_end(&text, 1);
}

// clang-format off
#define SECTIONS(S) \
    S(processes, thread_stats_processes(context), "By process", .text_rows = 5) \
    S(threads, thread_stats_threads(context), "By thread", MAIN_TABLE, .text_rows = 15) \
    S(waits, thread_stats_waits(context), "By reason for waiting") \
    S(wakers, thread_stats_wakers(context), "Who woke whom") \
    S(delays, thread_stats_delays(context), "Longest delays", ONLY_LEADERS, .text_rows = 5)
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_threads = {
    "threads",
    "Each thread's running, ready and waiting time, and who woke it",
    .about = "A delay is the time from becoming ready to running. A thread counts from its first switch or wake-up.",
    .example = "weft threads app.etl.zip --process app.exe",
    .shows_no_names = true,
    .parts = PART(SCHED),
    .headline = threads_headline,
    .missing = "The trace has no context switches. " RECORD_SWITCHES,
    .missing_in_java = NO_SWITCHES_IN_JAVA,
    .sections = sections,
};
