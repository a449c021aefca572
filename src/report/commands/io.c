#include "analysis/labels.h"
#include "analysis/sched/io_stats.h"
#include "analysis/waits/wait_stats.h"
#include "report/headline.h"
#include "report/report.h"

typedef struct {
    const char *kind;
} Options;

static const Option option_list[] = {{AS_TEXT(kind), "kind", "PATTERN",
                                      "Only these kinds of operation or fault, such as disk_*, file_read or hard",
                                      OPTION_NARROWS | OPTION_WIDENS},
                                     {0}};

static const char *faults_headline(const AnalysisContext *context, const char *kind) {
    Tally faults = faults_tally(context, kind);
    if (faults.count == 0) return NULL;
    const Group *most = faults.groups.at;
    Text text = {.arena = context->arena};
    headline_add_count(&text, most->count,
                       text_format(context->arena, "%s page fault", trace_text(context->trace, key_low(most->key))));
    if (key_high(most->key) != NONE)
        text_addf(&text, " in %s", process_label(context->arena, context->trace, key_high(most->key)));
    return headline_end(&text, 1);
}

/* NULL if no thread was seen to wait for a file. */
static const char *waits_headline(const AnalysisContext *context) {
    Tally waits = file_waits_tally(context);
    if (waits.count == 0) return NULL;
    const Group *most = waits.groups.at;
    Text text = {.arena = context->arena};
    headline_add_count(&text, waits.count, "wait");
    text_addf(&text, " for files took %s, %s of the run; %s of that in %s", label_dur(waits.sum).text,
              headline_share(context, waits.sum, run_dur_of(context, NONE)),
              headline_share(context, most->sum, waits.sum), trace_text(context->trace, key_low(most->key)));
    if (key_high(most->key))
        text_addf(&text, " on %s", text_file_name(trace_text(context->trace, key_high(most->key))));
    return headline_end(&text, 1);
}

/* Only a recording of Weft's has such waits, and no operations. */
static Status io_begin(Report *report, Error *error) {
    const Trace *trace = report->context.trace;
    bool may_have_waits = trace->io.table.count == 0 && strcmp(trace_text(trace, trace->source.format[0]), "perf") == 0;
    return report->loader && may_have_waits ? loader_require(report->loader, PART(WAIT), error) : STATUS_OK;
}

static bool has_waits(const Report *report) {
    return !((const Options *)report->options)->kind && report->context.trace->io.table.count == 0 &&
           report->context.trace->wait_sample.table.count > 0;
}

static const char *io_headline(const AnalysisContext *context, const void *options) {
    const char *kind = ((const Options *)options)->kind;
    IoTotals io = io_totals(context, kind);
    const char *waits = io.count == 0 && !kind ? waits_headline(context) : NULL;
    if (io.count == 0) return waits ? waits : faults_headline(context, kind);
    Text text = {.arena = context->arena};
    headline_add_count(&text, io.count, text_format(context->arena, "%s operation", io.of));
    text_addf(&text, " moved %s", label_bytes(int_or(io.bytes, 0)).text);
    if (io.busy_dur != NULL_INT)
        text_addf(&text, " and %s under way for %s, %s of the run; slowest %s", io.count == 1 ? "was" : "were",
                  label_dur(io.busy_dur).text, headline_share(context, io.busy_dur, run_dur_of(context, NONE)),
                  label_dur(io.max_dur).text);
    return headline_end(&text, 1);
}

static void io_brief(Brief *brief) {
    const AnalysisContext *context = &brief->context;
    if (!(brief->headline = io_headline(context, &(Options){0}))) return;
    brief_set_time_series(brief, io_stats_intervals(context, NULL, brief->interval_ns), "count");
    Tally files = operations_by_file(context, NULL);
    EACH_LEADING(const Group, file, brief, files.groups) {
        brief_add_leader(brief, ratio_of(file->sum, files.sum),
                         text_file_name(trace_text(context->trace, key_low(file->key))));
    }
}

// clang-format off
#define SECTIONS(S) \
    S(summary, io_stats_summary(context, options->kind), "The whole", NOT_IN_TEXT) \
    S(kinds, io_stats_kinds(context, options->kind), "By kind") \
    S(processes, io_stats_processes(context, options->kind), "By process", .text_rows = 5) \
    S(files, io_stats_files(context, options->kind), "By file", MAIN_TABLE) \
    S(waits, wait_stats_files(context), "Waits for files", MAIN_TABLE, .applies = has_waits) \
    S(intervals, io_stats_intervals(context, options->kind, interval_ns), "Bytes, over time", AS_SPARKLINE, .chart = "bytes") \
    S(slowest, io_stats_slowest(context, options->kind), "Slowest", ONLY_LEADERS, .text_rows = 5) \
    S(faults, io_stats_faults(context, options->kind), "Page faults")
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_io = {
    "io",
    "Disk and file operations, waits for files, and page faults",
    .about =
        "A file operation may hold disk operations, so the two are never added. Tables that are not by kind are of the disk, "
        "unless --kind says otherwise.",
    .example = "weft io app.etl.zip --kind 'file_*'",
    .options = {option_list, sizeof(Options)},
    .shows_no_names = true,
    .parts = PART(IO),
    .begin = io_begin,
    .headline = io_headline,
    .missing =
        "The trace has no disk or file operations and no page faults, unless as samples for `weft top --event page-faults`. To record them: weft record on Linux (waits and faults), wpr as in docs/windows.md, xperf -on "
        "PROC_THREAD+LOADER+DISK_IO+DISK_IO_INIT+FILE_IO+FILE_IO_INIT+HARD_FAULTS, or lttng enable-event --kernel 'block_rq_*'",
    .missing_in_java =
        "The recording has no file operations; `weft why` has the waits for sockets. Java usually records only those that take long. " RECORD_IN_JAVA(
            "file-threshold=1ms"),
    .sections = sections,
    .brief_title = "I/O",
    .brief = io_brief,
};
