#include "analysis/sched/core_stats.h"
#include "analysis/sched/counter_stats.h"
#include "analysis/sched/parallelism.h"
#include "analysis/sched/thread_stats.h"
#include "cli/commands/heat_map.h"
#include "cli/headline.h"

static void add_counters(const AnalysisContext *context, Text *text) {
    Headline line = {context, counter_stats_summary(context)};
    const char *joint = text->size ? "; " : "";
    if (line.summary->row_count > 0 && result_real(line.summary, 0, "ipc") > 0) {
        text_addf(text, "%sIPC was %s over %s cycles", joint, headline_cell(&line, "ipc"),
                  headline_cell(&line, "cycles"));
        double coverage = result_real(line.summary, 0, "coverage"); /* 0 if the log does not say how long it took */
        if (coverage > 0 && coverage < MOSTLY_KNOWN)
            text_addf(text, ", in the %s of the run that was counted", headline_cell(&line, "coverage"));
        return;
    }
    AnalysisContext all = context_with_limit(context, SIZE_MAX);
    const ResultTable *totals = counter_stats_totals(&all);
    int64_t count = 0;
    for (size_t row = 0; row < totals->row_count; row++) count += result_int(totals, row, "readings") > 0;
    if (count > 0 && text->size == 0)
        text_addf(text, "%s counter%s, without both cycles and instructions", label_count(count).text, plural(count));
}

static const char *cores_headline(const AnalysisContext *context) {
    Headline line = {context, parallelism_summary(context), .text.arena = context->arena};
    if (line.summary->row_count > 0) {
        double dur = (double)MAX(headline_int(&line, "recorded_dur"), 1);
        double known_share = result_real(line.summary, 0, "known_share");
        text_addf(&line.text, "%s%s of ", known_share < MOSTLY_KNOWN ? "At least " : "",
                  label_real(result_real(line.summary, 0, "busy_cores")).text);
        headline_add_count(&line, "cores", "core");
        bool is_part = dur < 0.99 * (double)headline_int(&line, "dur");
        text_add(&line.text, " busy on average");
        if (is_part)
            text_addf(&line.text, ", in the %s in which all were recorded", headline_cell(&line, "recorded_dur"));
        if (known_share < MOSTLY_KNOWN)
            text_addf(&line.text, "; only %s of their time is known", label_share(known_share).text);
        else
            text_addf(&line.text, ": one for %s of %s, several for %s",
                      label_share((double)headline_int(&line, "serial_dur") / dur).text, is_part ? "that" : "the run",
                      label_share((double)headline_int(&line, "parallel_dur") / dur).text);
    }
    add_counters(context, &line.text);
    return line.text.size ? headline_end(&line) : NULL;
}

static const char *process_name(Arena *arena, const ResultTable *processes, size_t row) {
    int64_t pid = result_int(processes, row, "pid");
    const char *name = result_text(processes, row, "process");
    return pid == NULL_INT ? name : text_format(arena, *name ? "%s (%lld)" : "%spid %lld", name, (long long)pid);
}

static bool is_stepped(const Options *options) {
    return options->format != FORMAT_TEXT || options->given[OPTION_INTERVAL];
}

const Command command_cores = {
    "cores",
    "What each core did in each interval, with hardware counters if given",
    .about =
        "On each core, running time adds up to exactly the interval, which in tables is 50 ms unless told, or longer for a very long trace. With --process, it is split into "
        "that process, others and idle. A counter log beside the trace is shared among threads by their time on each core; "
        "--table core_metrics has those rows.",
    .example = "weft cores app.etl counters.csv --process app.exe --interval 50ms",
    .parts = PART_SCHED | PART_IO | PART_COUNTERS,
    .side_parts = PART_SLICES,
    .headline = cores_headline,
    .picture = heat_map_show,
    .missing =
        "The trace has no context switches and no hardware counter with a value (virtual machines often hide those). " RECORD_SWITCHES,
    .sections =
        (const Section[]){
            {"cores", "By core", core_stats_cores, .text_rows = 64},
            {"processes", "Who ran", thread_stats_processes, .text_rows = 5},
            {"summary", "Parallelism", parallelism_summary},
            {"levels", "Time at each count of busy cores", parallelism_levels, .text_rows = 20, .chart = "dur"},
            {"phases", "Serial and parallel phases", parallelism_phases, .text_rows = 15},
            {"intervals", "All cores in each interval", core_stats_intervals, NOT_IN_TEXT, .chart = "busy_cores"},
            {"split", "Each core in each interval", core_stats_split, NOT_IN_TEXT},
            {"threads", "Each thread on each core in each interval", core_stats_threads, MAIN_TABLE,
             .applies = is_stepped},
            {"counters", "Counters, as read", counter_stats_totals, .text_rows = 25},
            {"metrics", "IPC, misses and their estimated share of the cycles", counter_stats_summary},
            {"thread_metrics", "The same by thread", counter_stats_threads},
            {"interval_metrics", "The same by interval", counter_stats_intervals, .text_rows = 25},
            {"split_metrics", "The same by core and interval", counter_stats_core_intervals, NOT_IN_TEXT},
            {"core_metrics", "The same by thread, core and interval", counter_stats_thread_intervals,
             MAIN_TABLE | NOT_IN_TEXT},
            {0}},
    .brief = {"Cores", core_stats_intervals, "busy_cores", thread_stats_processes, "running_share", process_name},
};
