#include "cli/chart.h"

#include "base/units.h"
#include "report/cell.h"

/* Anything above nothing shows. */
static size_t steps_of(double share, size_t steps) {
    return share > 0 ? MAX((size_t)lround(fmin(share, 1) * (double)steps), 1) : 0;
}

void chart_add_bar(Text *text, double share, size_t width) {
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    size_t steps = steps_of(share, width * 8);
    text_add_repeated(text, "█", steps / 8);
    text_add(text, eighths[steps % 8]);
}

void chart_add_sparkline(Output *out, const ResultTable *result, const char *column, size_t first, size_t end,
                         double peak) {
    static const char *const heights[] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    output_style(out, STYLE_ACCENT);
    for (size_t row = first; row < end; row++)
        text_add(&out->text,
                 heights[peak > 0 ? steps_of(cell_number(result_value(result, row, column)) / peak, 8) : 0]);
    output_style(out, STYLE_PLAIN);
}

size_t chart_peak_row(const ResultTable *result, const char *column) {
    size_t peak = 0, index = result_column(result, column);
    for (size_t row = 1; row < result->row_count; row++)
        if (cell_number(result_row(result, row)[index]) > cell_number(result_row(result, peak)[index])) peak = row;
    return peak;
}

AnalysisContext chart_context(const AnalysisContext *context, size_t steps) {
    AnalysisContext stepped = context_with_limit(context, SIZE_MAX);
    stepped.interval_ns = span_dur(scope_span(context->trace)) / (int64_t)steps + 1;
    return stepped;
}

void chart_add_axis(Output *out, Span span, size_t width) {
    Label from = label_dur(span.start_ts - out->origin_ts), to = label_dur(span.end_ts - out->origin_ts);
    size_t used = text_width(bytes_of(from.text)) + text_width(bytes_of(to.text));
    output_add(out, STYLE_FAINT, from.text);
    output_pad(out, MAX(width, used + 1) - used);
    output_add(out, STYLE_FAINT, to.text);
}
