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
#include "cli/cell.h"
#include "cli/chart.h"
#include "cli/commands/about.h"
#include "cli/commands/weights.h"
#include "cli/commands/why.h"
#include "cli/sections.h"
#include "model/clock.h"
#include "model/health.h"

enum { MOST_FINDINGS = 5, TITLE_WIDTH = 12, SPARKLINE_WIDTH = 24, BAR_WIDTH = 10, SHARE_WIDTH = 7, LEADERS = 2 };

/* A finding's command, ready to paste: with the inputs, and narrowed as this run is. */
static const char *command_line(const Run *run, const char *command) {
    static const OptionId kept[] = {OPTION_PROCESS, OPTION_THREAD,       OPTION_TIME,
                                    OPTION_WITHIN,  OPTION_CLOCK_OFFSET, OPTION_INPUT_FORMAT,
                                    OPTION_PAIR,    OPTION_FRAME_SLICE,  OPTION_SYMBOLS};
    static const char placeholder[] = " TRACE";
    const char *inputs = strstr(command, placeholder);
    Text line = {.arena = run->arena};
    text_add_bytes(&line, (Bytes){(const uint8_t *)command, (size_t)(inputs - command)});
    for (size_t i = 0; i < run->options.load.path_count; i++) text_add_shell_word(&line, run->options.load.paths[i]);
    text_add(&line, inputs + sizeof placeholder - 1);
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        const char *option = text_format(run->arena, " --%s", option_decls[kept[i]].name);
        if (!run->options.given[kept[i]] || strstr(command, option)) continue;
        text_add(&line, option);
        text_add_shell_word(&line, run->options.given[kept[i]]);
    }
    return text_string(&line);
}

static void show_verdict(Run *run, bool anything) {
    const Trace *trace = run->inquiry.trace;
    for (uint32_t row = 0; row < trace->finding.table.count; row++)
        if (trace->finding.severity[row] != SEVERITY_INFO) return;
    if (!anything)
        output_paragraph(
            run->out, STYLE_PLAIN, 0,
            trace->counter.table.count > 0
                ? "There is nothing here to judge by but readings of counters. They are in the table `counter`, and `weft export --to perfetto` keeps them."
                : "There is nothing here to judge by. `weft info` counts the events, and `weft events` prints them.");
    else if (strcmp(trace_text(trace, trace->source.clock[0]), CLOCK_NONE) == 0 && trace->source.table.count == 1)
        output_paragraph(run->out, STYLE_PLAIN, 0,
                         "A profile keeps no times, so it can only say which code weighs most.");
    else if (health_hides(trace, &run->inquiry.scope, PARTS_READ))
        output_paragraph(run->out, STYLE_PLAIN, 0, "No problem stands out in what is left of the trace.");
    else
        output_paragraph(
            run->out, STYLE_GOOD, 0,
            text_format(run->arena,
                        "This looks healthy: nothing that was recorded costs enough time to be a problem.%s",
                        trace->finding.table.count ? " Its time goes here:" : ""));
}

static void show_findings(Run *run, bool anything) {
    const Trace *trace = run->inquiry.trace;
    const FindingTable *findings = &trace->finding;
    size_t shown = MIN(findings->table.count, run->options.given[OPTION_LIMIT] ? run->inquiry.limit : MOST_FINDINGS);
    output_line(run->out, STYLE_PLAIN, "");
    output_line(run->out, STYLE_STRONG, "Findings");
    show_verdict(run, anything);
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

/* " [events lost]" if a loss or repair bears on the parts, or else "". */
static const char *caveat_tag(const Run *run, Parts parts) {
    Text tag = {.arena = run->arena};
    for (HealthKind kind = 0; kind < HEALTH_KIND_COUNT; kind++)
        if (health_bears_on(run->inquiry.trace, &run->inquiry.scope, kind, parts))
            text_addf(&tag, "%s%s", tag.size ? ", " : " [", health_decls[kind].name);
    for (size_t i = 0; i < tag.size; i++)
        if (tag.at[i] == '_') tag.at[i] = ' ';
    text_add(&tag, tag.size ? "]" : "");
    return text_string(&tag);
}

static void show_leader(Run *run, const Brief *brief, const Sheet *leaders, size_t row) {
    enum { LABEL_COLUMN = TITLE_WIDTH + SPARKLINE_WIDTH + 2 + BAR_WIDTH + SHARE_WIDTH + 1, LEAST_LABEL_WIDTH = 16 };
    Output *out = run->out;
    double share = row < leaders->row_count ? sheet_real(leaders, row, brief->share) : 0;
    if (share > 0) {
        Text bar = {.arena = run->arena}, label = {.arena = run->arena};
        chart_add_bar(&bar, share, BAR_WIDTH);
        output_pad(out, 2);
        output_add(out, STYLE_ACCENT, text_string(&bar));
        output_pad(out, BAR_WIDTH - text_width(text_bytes(&bar)));
        text_addf(&out->text, "%*s ", SHARE_WIDTH, label_share(share).text);
        text_add_printable(&label, bytes_of(brief->label(run->arena, leaders, row)));
        if (label.size == 0) text_add(&label, "unknown");
        size_t room = MAX(output_prose_width(out), LABEL_COLUMN + LEAST_LABEL_WIDTH) - LABEL_COLUMN;
        bool fits = text_width(text_bytes(&label)) <= room;
        text_add_bytes(&out->text, text_prefix(text_bytes(&label), room - !fits));
        text_add(&out->text, fits ? "" : "…");
    }
    text_add_char(&out->text, '\n');
}

static void show_brief(Run *run, const Inquiry *inquiry, const Command *command, const char *headline) {
    Output *out = run->out;
    const Brief *brief = &command->brief;
    output_line(out, STYLE_PLAIN, "");
    output_add(out, STYLE_STRONG, brief->title);
    output_pad(out, TITLE_WIDTH - strlen(brief->title));
    const char *tag = caveat_tag(run, command->parts);
    output_paragraph(out, STYLE_PLAIN, TITLE_WIDTH, text_format(run->arena, "%s%s", headline, tag));
    Inquiry stepped = chart_inquiry(inquiry, SPARKLINE_WIDTH), few = inquiry_limited(inquiry, LEADERS);
    const Sheet *course = brief->over_time(&stepped), *leaders = brief->leaders(&few);
    double peak =
        course->row_count ? cell_number(sheet_value(course, chart_peak_row(course, brief->amount), brief->amount)) : 0;
    if (course->row_count == 0 || span_dur(scope_span(inquiry->trace)) == 0) return;
    output_pad(out, TITLE_WIDTH);
    chart_add_sparkline(out, course, brief->amount, 0, course->row_count, peak);
    output_pad(out, SPARKLINE_WIDTH - course->row_count);
    show_leader(run, brief, leaders, 0);
    output_pad(out, TITLE_WIDTH);
    chart_add_axis(out, scope_span(inquiry->trace), SPARKLINE_WIDTH);
    show_leader(run, brief, leaders, 1);
}

/* Elapsed-time samples are mostly of threads that wait, so the report goes by those in managed code if there are any.
 */
static Inquiry inquiry_for(const Run *run, const Command *command) {
    Inquiry inquiry = run->inquiry;
    if (command != &command_top) return inquiry;
    const Sheet *summary = profile_summary(&inquiry);
    if (summary->row_count > 0 && sheet_int(summary, 0, "managed") > 0) inquiry.kind = "managed";
    return inquiry;
}

/* Of the worst frame or the longest slice, unless the trace knows nothing of it that `weft slices` would not say. The
 * longest system call is mostly an idle wait. */
static void show_why(Run *run) {
    const Why *why = why_find(&run->inquiry, false);
    if (!why || why->durs[CAUSE_UNKNOWN] == span_dur(why->stretch.span)) return;
    const Trace *trace = run->inquiry.trace;
    if (why->number == NULL_INT && strcmp(trace_text(trace, trace->slice.category[why->slice]), "syscall") == 0) return;
    output_line(run->out, STYLE_PLAIN, "");
    output_add(run->out, STYLE_STRONG, "Why");
    output_pad(run->out, TITLE_WIDTH - strlen("Why"));
    output_paragraph(run->out, STYLE_PLAIN, TITLE_WIDTH, why_sentence(&run->inquiry, why));
}

static Status report_show(Run *run, Error *error) {
    Status status = weights_check_event(&run->inquiry, error);
    if (status != STATUS_OK) return status;
    if (!run_wants_prose(run)) return sections_show(run, error);
    struct Subject {
        const Command *command;
        Inquiry inquiry;
        const char *headline;
    };
    VEC(struct Subject) subjects = {0};
    Text absent = {.arena = run->arena};
    for (const Command *const *command = commands; *command; command++) {
        if (!(*command)->brief.title) continue;
        struct Subject subject = {*command, inquiry_for(run, *command)};
        subject.headline = (*command)->headline(&subject.inquiry);
        if (subject.headline)
            *VEC_ADD(run->arena, &subjects) = subject;
        else if (*command != &command_top || profile_usual_weigh(&run->inquiry) != WEIGH_SLICES)
            text_addf(&absent, "%s%s", absent.size ? ", " : "", (*command)->name);
    }
    about_show(run);
    show_findings(run, subjects.count > 0);
    show_why(run);
    for (size_t i = 0; i < subjects.count; i++)
        show_brief(run, &subjects.at[i].inquiry, subjects.at[i].command, subjects.at[i].headline);
    if (absent.size > 0 && !scope_is_narrowed(&run->inquiry.scope)) {
        output_paragraph(run->out, STYLE_FAINT, 0,
                         text_format(run->arena, "Nothing for %s: run one of these commands to see how to record it.",
                                     text_string(&absent)));
    }
    return STATUS_OK;
}

const Command command_report = {
    "report",
    "What the trace is, what matters most in it, and a few lines on each subject",
    .about = "Findings are ranked by the time at stake, and each comes with the command that digs further. Under each "
             "subject, the left chart is its course over the run, and the bars are its leading shares.",
    .example = "weft report app.nettrace",
    .options = OPTION_BIT(EVENT),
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
