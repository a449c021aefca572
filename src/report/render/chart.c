#include "report/render/chart.h"

#include "base/units.h"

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

Chart chart_new(const ResultTable *result, const char *column) {
    size_t index = result_column(result, column);
    Chart chart = {result, index, result->columns[index].unit};
    for (size_t row = 0; row < result->row_count; row++)
        if (row == 0 || chart_number(&chart, row) > value_number(chart.peak))
            chart.peak = result_row(result, row)[index];
    return chart;
}

void chart_add_sparkline(Output *out, const Chart *chart) {
    static const char *const heights[] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double peak = value_number(chart->peak);
    output_style(out, STYLE_ACCENT);
    for (size_t row = 0; row < chart->result->row_count; row++)
        text_add(&out->text, heights[peak > 0 ? steps_of(chart_number(chart, row) / peak, 8) : 0]);
    output_style(out, STYLE_PLAIN);
}

void chart_add_axis(Output *out, Span span, size_t width) {
    Label from = label_dur(span.start_ts - out->origin_ts), to = label_dur(span.end_ts - out->origin_ts);
    size_t used = text_width(bytes_of(from.text)) + text_width(bytes_of(to.text));
    output_add(out, STYLE_FAINT, from.text);
    output_pad(out, MAX(width, used + 1) - used);
    output_add(out, STYLE_FAINT, to.text);
}
