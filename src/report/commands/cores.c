#include "analysis/sched/core_stats.h"
#include "analysis/sched/counter_stats.h"
#include "analysis/sched/parallelism.h"
#include "analysis/sched/thread_stats.h"
#include "report/headline.h"
#include "report/render/heat_map.h"

typedef void Options;

static void parallelism_add(const AnalysisContext *context, Text *text) {
    Parallelism all = parallelism_find(context);
    if (all.cores == 0) return;
    int64_t dur = MAX(span_dur(all.recorded), 1);
    double known_share = parallelism_known_share(&all);
    bool is_part = (double)dur < 0.99 * (double)run_dur_of(context, NONE);
    text_addf(text, "%s%s of ", known_share < MOSTLY_KNOWN ? "At least " : "",
              label_real(ratio_of(all.recorded_busy_dur, dur)).text);
    headline_add_count(text, all.cores, "core");
    text_add(text, " busy on average");
    if (is_part) text_addf(text, ", in the %s in which all were recorded", label_dur(span_dur(all.recorded)).text);
    if (known_share < MOSTLY_KNOWN)
        text_addf(text, "; only %s of their time is known", label_share(known_share).text);
    else
        text_addf(text, ": one for %s of %s, several for %s", headline_share(context, all.serial_dur, dur),
                  is_part ? "that" : "the run", headline_share(context, all.parallel_dur, dur));
}

static void counters_add(const AnalysisContext *context, Text *text) {
    CounterMetrics metrics;
    if (counter_metrics_find(context, &metrics) && isfinite(metrics.ipc) && metrics.ipc > 0) {
        text_addf(text, "%sIPC was %s over %s cycles", text->size ? "; " : "", label_real(metrics.ipc).text,
                  label_amount(metrics.cycles).text);
        double coverage =
            ratio_of(counters_covered_dur(context), run_dur_of(context, NONE)); /* 0 if the log has no times */
        if (coverage > 0 && coverage < MOSTLY_KNOWN)
            text_addf(text, ", in the %s of the run that was counted", label_share(coverage).text);
        return;
    }
    int64_t count = text->size ? 0 : counters_count(context);
    if (count > 0) headline_add_count(text, count, "counter"), text_add(text, ", without both cycles and instructions");
}

static const char *cores_headline(const AnalysisContext *context, UNUSED const void *options) {
    Text text = {.arena = context->arena};
    parallelism_add(context, &text);
    counters_add(context, &text);
    return text.size ? headline_end(&text, 1) : NULL;
}

static void cores_brief(Brief *brief) {
    const AnalysisContext *context = &brief->context;
    if (!(brief->headline = cores_headline(context, NULL))) return;
    brief_set_time_series(brief, core_stats_intervals(context, brief->interval_ns), "busy_cores");
    SchedTotalsList processes = sched_by_process(context);
    EACH_LEADING(const SchedTotals, process, brief, processes.rows) {
        int64_t pid = context->trace->process.pid[process->id];
        const char *name = trace_text(context->trace, context->trace->process.name[process->id]);
        brief_add_leader(brief, ratio_of(process->running_dur, processes.running_dur),
                         pid == NULL_INT
                             ? name
                             : text_format(context->arena, *name ? "%s (%lld)" : "%spid %lld", name, (long long)pid));
    }
}

static bool is_stepped(const Report *report) {
    return report->shared.format != FORMAT_TEXT || report->shared.interval_ns;
}

// clang-format off
#define SECTIONS(S) \
    S(cores, core_stats_cores(context), "By core", .text_rows = 64) \
    S(processes, thread_stats_processes(context), "Who ran", .text_rows = 5) \
    S(summary, parallelism_summary(context), "Parallelism") \
    S(levels, parallelism_levels(context), "Time at each count of busy cores", .text_rows = 20, .chart = "dur") \
    S(phases, parallelism_phases(context, interval_ns), "Serial and parallel phases", .text_rows = 15) \
    S(intervals, core_stats_intervals(context, interval_ns), "All cores in each interval", NOT_IN_TEXT, .chart = "busy_cores") \
    S(split, core_stats_split(context, interval_ns), "Each core in each interval", NOT_IN_TEXT) \
    S(threads, core_stats_threads(context, interval_ns), "Each thread on each core in each interval", MAIN_TABLE, .applies = is_stepped) \
    S(counters, counter_stats_totals(context), "Counters, as read", .text_rows = 25) \
    S(metrics, counter_stats_summary(context), "IPC, misses and their estimated share of the cycles") \
    S(thread_metrics, counter_stats_threads(context), "IPC and misses by thread") \
    S(interval_metrics, counter_stats_intervals(context, interval_ns), "IPC and misses by interval", .text_rows = 25) \
    S(split_metrics, counter_stats_core_intervals(context, interval_ns), "IPC and misses by core and interval", NOT_IN_TEXT) \
    S(core_metrics, counter_stats_thread_intervals(context, interval_ns), "IPC and misses by thread, core and interval", MAIN_TABLE | NOT_IN_TEXT)
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_cores = {
    "cores",
    "What each core did in each interval, with hardware counters if given",
    .about =
        "On each core, running time adds up to exactly the interval, which in tables is 50 ms by default, or longer for a very long trace. With --process, it is split into "
        "that process, others and idle. A counter log beside the trace is shared among threads by their time on each core; "
        "--table core_metrics has those rows.",
    .example = "weft cores app.etl counters.csv --process app.exe --interval 50ms",
    .shows_no_names = true,
    .parts = PART(SCHED) | PART(IO) | PART(COUNTERS),
    .side_parts = PART(SLICES),
    .headline = cores_headline,
    .picture = heat_map_write,
    .missing =
        "The trace has no context switches and no hardware counter with a value (virtual machines often hide those). " RECORD_SWITCHES,
    .missing_in_java = NO_SWITCHES_IN_JAVA,
    .sections = sections,
    .brief_title = "Cores",
    .brief = cores_brief,
};
