#include "report/render/digest_text.h"

#include "analysis/profile/names.h"
#include "base/units.h"
#include "diagnosis/drilldown.h"
#include "report/about.h"
#include "report/digest.h"
#include "report/missing_names.h"
#include "report/render/chart.h"

enum { MOST_FINDINGS = 5, TITLE_WIDTH = 12, SPARKLINE_WIDTH = 24, BAR_WIDTH = 10, SHARE_WIDTH = 7, LEADERS = 2 };

static void findings_write(const Report *report, const Digest *digest, Output *out) {
    const double least_advised_share = 0.1;
    Arena *arena = report->arena;
    const Trace *trace = report->context.trace;
    const FindingTable *findings = &trace->finding;
    const char *inputs = request_shell_words(arena, &report->shared.load);
    size_t shown = MIN(findings->table.count, report->shared.limit ? report->shared.limit : MOST_FINDINGS);
    output_title(out, "Findings");
    if (digest->is_healthy) output_paragraph(out, STYLE_GOOD, 0, digest->verdict);
    for (uint32_t row = 0; row < shown; row++) {
        const char *number = text_format(arena, "%u. ", row + 1);
        output_add(out, findings->severity[row] == SEVERITY_INFO ? STYLE_STRONG : STYLE_WARNING, number);
        output_paragraph(out, STYLE_PLAIN, strlen(number), trace_text(trace, findings->message[row]));
        if (findings->advice[row] &&
            (row == 0 || !(findings->severity[row] == SEVERITY_INFO || findings->share[row] < least_advised_share)) &&
            !digest->is_healthy) {
            output_pad(out, strlen(number));
            output_paragraph(out, STYLE_PLAIN, strlen(number), trace_text(trace, findings->advice[row]));
        }
        if (!findings->command_name[row]) continue;
        output_pad(out, strlen(number));
        output_line(out, STYLE_ACCENT, drilldown_shell_line(arena, trace, row, inputs));
    }
    if (shown < findings->table.count)
        output_line(out, STYLE_FAINT, text_format(arena, "… and %zu more; --limit all", findings->table.count - shown));
    if (digest->verdict && !digest->is_healthy) output_paragraph(out, STYLE_PLAIN, 0, digest->verdict);
}

static void leader_write(const Brief *brief, size_t index, Output *out) {
    enum { LABEL_COLUMN = TITLE_WIDTH + SPARKLINE_WIDTH + 2 + BAR_WIDTH + SHARE_WIDTH + 1, LEAST_LABEL_WIDTH = 16 };
    if (index < brief->leaders.count) {
        double share = brief->leaders.at[index].share;
        Text bar = {.arena = out->arena}, label = {.arena = out->arena};
        chart_add_bar(&bar, share, BAR_WIDTH);
        output_pad(out, 2);
        output_add(out, STYLE_ACCENT, text_string(&bar));
        output_pad(out, BAR_WIDTH - text_width(text_bytes(&bar)));
        text_addf(&out->text, "%*s ", SHARE_WIDTH, label_share(share).text);
        text_add_printable(&label, bytes_of(brief->leaders.at[index].label));
        size_t room = MAX(output_prose_width(out), LABEL_COLUMN + LEAST_LABEL_WIDTH) - LABEL_COLUMN;
        bool fits = text_width(text_bytes(&label)) <= room;
        text_add_bytes(&out->text, text_prefix(text_bytes(&label), room - !fits));
        text_add(&out->text, fits ? "" : "…");
    }
    text_add_char(&out->text, '\n');
}

static void paragraph_write(const char *title, const char *text, Output *out) {
    output_line(out, STYLE_PLAIN, "");
    output_add(out, STYLE_STRONG, title);
    output_pad(out, TITLE_WIDTH - MIN(strlen(title), TITLE_WIDTH - 1));
    output_paragraph(out, STYLE_PLAIN, TITLE_WIDTH, text);
}

static void subject_write(const DigestSubject *subject, Output *out) {
    const Brief *brief = &subject->brief;
    Span span = scope_span(brief->context.trace);
    paragraph_write(subject->command->brief_title, brief->headline, out);
    if (brief->time_series->row_count == 0 || span_dur(span) == 0) return;
    Chart chart = chart_new(brief->time_series, brief->amount);
    output_pad(out, TITLE_WIDTH);
    chart_add_sparkline(out, &chart);
    output_pad(out, SPARKLINE_WIDTH - brief->time_series->row_count);
    leader_write(brief, 0, out);
    output_pad(out, TITLE_WIDTH);
    chart_add_axis(out, span, SPARKLINE_WIDTH);
    leader_write(brief, 1, out);
}

static void next_step_write(const Report *report, const Digest *digest, Output *out) {
    Arena *arena = report->arena;
    const Trace *trace = report->context.trace;
    const FindingTable *findings = &trace->finding;
    const char *inputs = request_shell_words(arena, &report->shared.load);
    bool has_lead = findings->table.count > 0 && !digest->is_healthy;
    const char *step = digest->is_healthy ? "Nothing needs mending. To look around:" : "See what the trace holds:";
    if (has_lead) {
        const char *culprit = function_short_name(arena, trace_text(trace, findings->culprit[0])),
                   *file = text_file_name(trace_text(trace, findings->file[0]));
        step = !*culprit ? "Start with the first finding:"
               : findings->line[0] != NONE
                   ? text_format(arena, "Start with %s, at %s:%u:", culprit, file, findings->line[0])
                   : text_format(arena, "Start with %s:", culprit);
    }
    paragraph_write("Next", step, out);
    output_pad(out, TITLE_WIDTH);
    output_line(out, STYLE_ACCENT,
                has_lead && findings->command_name[0]
                    ? drilldown_shell_line(arena, trace, 0, inputs)
                    : text_format(arena, "weft %s%s", digest->subjects.count ? "view" : "info", inputs));
}

void digest_write_text(const Report *report, const char *event, Output *out) {
    Digest digest = digest_new(&report->context, event, SPARKLINE_WIDTH, LEADERS);
    about_write(&report->context, true, out);
    const char *missing = missing_names_line(&report->context, &report->shared.load);
    if (missing) output_line(out, STYLE_FAINT, missing);
    findings_write(report, &digest, out);
    if (digest.why) paragraph_write("Why", digest.why, out);
    VEC_EACH(const DigestSubject, subject, digest.subjects) subject_write(subject, out);
    next_step_write(report, &digest, out);
}
