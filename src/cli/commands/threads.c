#include "analysis/sched/thread_stats.h"
#include "cli/headline.h"

static bool has_wakeups(const Trace *trace) {
    const ThreadStateTable *states = &trace->thread_state;
    for (uint32_t row = 0; row < states->table.count; row++)
        if (states->waker_utid[row] != NONE) return true;
    return false;
}

static const char *threads_headline(const AnalysisContext *context) {
    AnalysisContext first = context_with_limit(context, 1);
    Headline line = {context, thread_stats_threads(&first), .text.arena = context->arena};
    if (line.summary->row_count == 0) return NULL;
    const Trace *trace = context->trace;
    uint32_t utid = (uint32_t)headline_int(&line, "utid");
    text_addf(&line.text, "%s of %s ran most: %s, %s of the CPU time; ", thread_label(context->arena, trace, utid),
              process_label(context->arena, trace, thread_process(trace, utid)), headline_cell(&line, "running_dur"),
              headline_cell(&line, "running_share"));
    if (trace->sched.table.count == 0 && headline_int(&line, "ready_dur") <= 0) {
        text_addf(&line.text, "it slept for %s. The trace does not tell sleep from waiting for a core",
                  headline_cell(&line, "wait_dur"));
        return headline_end(&line);
    }
    text_addf(&line.text, "it was ready for %s and waited for %s", headline_cell(&line, "ready_dur"),
              headline_cell(&line, "wait_dur"));
    if (!has_wakeups(trace))
        text_add(
            &line.text,
            ". The trace has no wake-ups (sched_waking, or xperf's DISPATCHER), so ready time is only that after a preemption, and the rest counts as waiting");
    return headline_end(&line);
}

const Command command_threads = {
    "threads",
    "Each thread's running, ready and waiting time, and who woke it",
    .about = "A delay is the time from becoming ready to running. A thread counts from its first switch or wake-up.",
    .example = "weft threads app.etl.zip --process app.exe",
    .parts = PART_SCHED,
    .headline = threads_headline,
    .missing = "The trace has no context switches. " RECORD_SWITCHES,
    .sections = (const Section[]){{"processes", "By process", thread_stats_processes, .text_rows = 5},
                                  {"threads", "By thread", thread_stats_threads, MAIN_TABLE, .text_rows = 15},
                                  {"waits", "By reason for waiting", thread_stats_waits},
                                  {"wakers", "Who woke whom", thread_stats_wakers},
                                  {"delays", "Longest delays", thread_stats_delays, ONLY_LEADERS, .text_rows = 5},
                                  {0}},
};
