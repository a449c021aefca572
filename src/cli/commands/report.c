#include "analysis/dotnet/allocation_stats.h"
#include "analysis/dotnet/exception_stats.h"
#include "analysis/dotnet/gc_stats.h"
#include "analysis/dotnet/jit_stats.h"
#include "analysis/dotnet/lock_stats.h"
#include "analysis/frames/frame_stats.h"
#include "analysis/frames/task_stats.h"
#include "analysis/overview.h"
#include "analysis/profile/profile.h"
#include "analysis/sched/counter_stats.h"
#include "analysis/sched/io_stats.h"
#include "analysis/sched/parallelism.h"
#include "analysis/slice_stats.h"
#include "base/units.h"
#include "cli/chart.h"
#include "cli/commands/about.h"
#include "cli/commands/weights.h"
#include "cli/commands/why.h"
#include "cli/digest.h"
#include "cli/sections.h"
#include "report/cell.h"

enum { MOST_FINDINGS = 5, TITLE_WIDTH = 12, SPARKLINE_WIDTH = 24, BAR_WIDTH = 10, SHARE_WIDTH = 7, LEADERS = 2 };

/* A finding's command with the inputs, ready to paste. */
static const char *command_line(const Run *run, const char *command) {
    static const char placeholder[] = " TRACE";
    const char *inputs = strstr(command, placeholder);
    Text line = {.arena = run->arena};
    text_add_bytes(&line, (Bytes){(const uint8_t *)command, (size_t)(inputs - command)});
    for (size_t i = 0; i < run->options.load.path_count; i++) {
        const char *path = run->options.load.paths[i];
        text_add_shell_word(&line, path[0] == '-' && path[1] ? text_format(run->arena, "./%s", path) : path);
    }
    text_add(&line, inputs + sizeof placeholder - 1);
    return text_string(&line);
}

static void show_findings(Run *run, const Digest *digest) {
    const Trace *trace = run->context.trace;
    const FindingTable *findings = &trace->finding;
    size_t shown = MIN(findings->table.count, run->options.given[OPTION_LIMIT] ? run->context.limit : MOST_FINDINGS);
    output_line(run->out, STYLE_PLAIN, "");
    output_line(run->out, STYLE_STRONG, "Findings");
    if (digest->verdict) output_paragraph(run->out, digest->is_healthy ? STYLE_GOOD : STYLE_PLAIN, 0, digest->verdict);
    for (uint32_t row = 0; row < shown; row++) {
        const char *number = text_format(run->arena, "%u. ", row + 1);
        output_add(run->out, findings->severity[row] == SEVERITY_INFO ? STYLE_STRONG : STYLE_WARNING, number);
        output_paragraph(run->out, STYLE_PLAIN, strlen(number), trace_text(trace, findings->message[row]));
        output_pad(run->out, strlen(number));
        output_line(run->out, STYLE_ACCENT, command_line(run, trace_text(trace, findings->command[row])));
    }
    if (shown < findings->table.count)
        output_line(run->out, STYLE_FAINT,
                    text_format(run->arena, "… and %zu more; --limit all", findings->table.count - shown));
}

static void show_leader(Run *run, const ResultTable *leaders, size_t row) {
    enum { LABEL_COLUMN = TITLE_WIDTH + SPARKLINE_WIDTH + 2 + BAR_WIDTH + SHARE_WIDTH + 1, LEAST_LABEL_WIDTH = 16 };
    Output *out = run->out;
    double share = row < leaders->row_count ? result_real(leaders, row, "share") : 0;
    if (share > 0) {
        Text bar = {.arena = run->arena}, label = {.arena = run->arena};
        chart_add_bar(&bar, share, BAR_WIDTH);
        output_pad(out, 2);
        output_add(out, STYLE_ACCENT, text_string(&bar));
        output_pad(out, BAR_WIDTH - text_width(text_bytes(&bar)));
        text_addf(&out->text, "%*s ", SHARE_WIDTH, label_share(share).text);
        text_add_printable(&label, bytes_of(result_text(leaders, row, "label")));
        size_t room = MAX(output_prose_width(out), LABEL_COLUMN + LEAST_LABEL_WIDTH) - LABEL_COLUMN;
        bool fits = text_width(text_bytes(&label)) <= room;
        text_add_bytes(&out->text, text_prefix(text_bytes(&label), room - !fits));
        text_add(&out->text, fits ? "" : "…");
    }
    text_add_char(&out->text, '\n');
}

static void show_brief(Run *run, const DigestSubject *subject) {
    Output *out = run->out;
    const AnalysisContext *context = &subject->context;
    const Command *command = subject->command;
    const Brief *brief = &command->brief;
    output_line(out, STYLE_PLAIN, "");
    output_add(out, STYLE_STRONG, brief->title);
    output_pad(out, TITLE_WIDTH - strlen(brief->title));
    output_paragraph(out, STYLE_PLAIN, TITLE_WIDTH, subject->headline);
    const ResultTable *course = subject->course, *leaders = subject->leaders;
    double peak =
        course->row_count ? cell_number(result_value(course, chart_peak_row(course, brief->amount), brief->amount)) : 0;
    if (course->row_count == 0 || span_dur(scope_span(context->trace)) == 0) return;
    output_pad(out, TITLE_WIDTH);
    chart_add_sparkline(out, course, brief->amount, 0, course->row_count, peak);
    output_pad(out, SPARKLINE_WIDTH - course->row_count);
    show_leader(run, leaders, 0);
    output_pad(out, TITLE_WIDTH);
    chart_add_axis(out, scope_span(context->trace), SPARKLINE_WIDTH);
    show_leader(run, leaders, 1);
}

static void show_why(Run *run, const char *sentence) {
    output_line(run->out, STYLE_PLAIN, "");
    output_add(run->out, STYLE_STRONG, "Why");
    output_pad(run->out, TITLE_WIDTH - strlen("Why"));
    output_paragraph(run->out, STYLE_PLAIN, TITLE_WIDTH, sentence);
}

static Status report_show(Run *run, Error *error) {
    Status status = weights_check_kind(&run->context, error);
    if (status != STATUS_OK) return status;
    if (run->options.format == FORMAT_HTML) {
        report_write_html(&run->context, about_name(run), &run->out->text);
        return STATUS_OK;
    }
    if (!run_wants_prose(run)) return sections_show(run, error);
    Digest digest = digest_new(&run->context, SPARKLINE_WIDTH, LEADERS);
    about_show(run);
    show_findings(run, &digest);
    if (digest.why) show_why(run, digest.why);
    for (size_t i = 0; i < digest.subjects.count; i++) show_brief(run, &digest.subjects.at[i]);
    Text absent = {.arena = run->arena};
    for (size_t i = 0; i < digest.absent.count; i++)
        text_addf(&absent, "%s%s", i ? ", " : "", digest.absent.at[i]->name);
    if (absent.size > 0 && !scope_is_narrowed(&run->context.scope))
        output_paragraph(run->out, STYLE_FAINT, 0,
                         text_format(run->arena, "Nothing for %s: run one of these commands to see how to record it.",
                                     text_string(&absent)));
    return STATUS_OK;
}

const Command command_report = {
    "report",
    "What the trace is, what matters most in it, and a few lines on each subject",
    .about =
        "Findings are ranked by the time at stake, and each comes with the command that digs further. Under each "
        "subject, the left chart is its course over the run, and the bars are its leading shares. --format html gives one page, with a flame graph.",
    .example = "weft report app.nettrace",
    .options = OPTION_BIT(EVENT),
    .more_formats = "|html",
    .parts = PART_FINDINGS,
    .sections = (const Section[]){{"trace", "The whole", overview_trace},
                                  {"sources", "Sources", overview_sources},
                                  {"health", "Losses and repairs", overview_health},
                                  {"findings", "Findings", overview_findings, MAIN_TABLE},
                                  {"why_subject", "The worst frame, or else the longest slice", why_subject},
                                  {"why", "Where its time went", why_details, ONLY_LEADERS},
                                  {"frames", "Frame times", frame_stats_summary},
                                  {"tasks", "The tasks that frames wait for most", task_stats_names, ONLY_LEADERS},
                                  {"cores", "Parallelism", parallelism_summary},
                                  {"io", "Disk or file operations", io_stats_summary},
                                  {"metrics", "IPC and misses", counter_stats_summary},
                                  {"gc", "Collections, by process", gc_stats_summary},
                                  {"allocs", "Allocation, by process", allocation_stats_summary},
                                  {"jit", "Compilations, by process", jit_stats_summary},
                                  {"exceptions", "Throws, by process", exception_stats_summary},
                                  {"locks", "Waits for locks, by process", lock_stats_summary},
                                  {"functions", "The hottest functions", profile_functions, ONLY_LEADERS},
                                  {"slices", "The slices that took most", slice_stats_names, ONLY_LEADERS},
                                  {0}},
    .show = report_show,
    .shows_health = true,
};
