#include "analysis/dotnet/allocation_stats.h"
#include "analysis/dotnet/exception_stats.h"
#include "analysis/dotnet/gc_stats.h"
#include "analysis/dotnet/jit_stats.h"
#include "analysis/frames/frame_stats.h"
#include "analysis/frames/task_stats.h"
#include "analysis/overview.h"
#include "analysis/sched/counter_stats.h"
#include "analysis/sched/io_stats.h"
#include "analysis/sched/parallelism.h"
#include "analysis/slice_stats.h"
#include "analysis/waits/lock_stats.h"
#include "analysis/why/why.h"
#include "report/about.h"
#include "report/digest.h"
#include "report/render/digest_text.h"
#include "report/render/html.h"
#include "report/render/render.h"
#include "report/weights.h"

typedef ProfileParams Options;

static const Option option_list[] = {EVENT_OPTION(event), {0}};

static Status event_check(Report *report, Error *error) {
    return weights_check_kind(&report->context, *(const Options *)report->options, error);
}

/* The first finding, and the verdict unless some finding is a problem. */
static const char *first_sentence(const AnalysisContext *context, const void *options) {
    const Trace *trace = context->trace;
    const FindingTable *findings = &trace->finding;
    for (uint32_t row = 0; row < findings->table.count; row++)
        if (findings->severity[row] != SEVERITY_INFO) return trace_text(trace, findings->message[0]);
    const char *verdict = digest_new(context, ((const Options *)options)->event, 1, 0).verdict;
    return findings->table.count > 0
               ? text_format(context->arena, "%s %s", trace_text(trace, findings->message[0]), verdict)
               : verdict;
}

static Status digest_render(Report *report, TableWriter *writer, Error *error) {
    const char *event = ((const Options *)report->options)->event;
    if (writer->format == FORMAT_HTML)
        html_write(&report->context, event, about_name(report->arena, &report->shared.load), &writer->out->text);
    else if (report_wants_prose(report))
        digest_write_text(report, event, writer->out);
    else
        return render_sections(report, writer, error);
    return STATUS_OK;
}

// clang-format off
#define SECTIONS(S) \
    S(trace, overview_trace(context), "The whole") \
    S(sources, overview_sources(context), "Sources") \
    S(health, overview_health(context), "Losses and repairs") \
    S(findings, overview_findings(context), "Findings", MAIN_TABLE) \
    S(why_subject, why_subject(context, why_find(context, (WhyParams){0})), "The worst frame, or else the longest slice") \
    S(why, why_details(context, why_find(context, (WhyParams){0})), "Where its time went", ONLY_LEADERS) \
    S(frames, frame_stats_summary(context, NULL, DEFAULT_BUDGET_NS), "Frame times") \
    S(tasks, task_stats_names(context, ALL_TASKS), "The tasks that frames wait for most", ONLY_LEADERS) \
    S(cores, parallelism_summary(context), "Parallelism") \
    S(io, io_stats_summary(context, NULL), "Disk or file operations") \
    S(metrics, counter_stats_summary(context), "IPC and misses") \
    S(gc, gc_stats_summary(context), "Collections, by process") \
    S(allocs, allocation_stats_summary(context, ALL_ALLOCATIONS), "Allocation, by process") \
    S(jit, jit_stats_summary(context, ALL_COMPILATIONS), "Compilations, by process") \
    S(exceptions, exception_stats_summary(context, NULL), "Throws, by process") \
    S(locks, lock_stats_summary(context), "Waits for locks, by process") \
    S(functions, profile_functions(context, *options, false, NULL), "The hottest functions", ONLY_LEADERS) \
    S(slices, slice_stats_names(context, ALL_SLICES), "The slices that took most", ONLY_LEADERS)
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_report = {
    "report",
    "What the trace is, what matters most in it, and a few lines on each subject",
    .about =
        "Findings are ranked by the time at stake, and each comes with the command that digs further. Under each "
        "subject, the left chart is its course over the run, and the bars are its leading shares. --format html gives one page, with a flame graph.",
    .example = "weft report app.nettrace",
    .options = {option_list, sizeof(Options)},
    .more_formats = "|html",
    .parts = PART(FINDING),
    .begin = event_check,
    .headline = first_sentence,
    .sections = sections,
    .render = digest_render,
    .shows_health = true,
};
