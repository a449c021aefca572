/* Small charts made of block characters. */
#pragma once

#include "cli/output.h"

/* A bar of `share` (0 to 1) of `width` columns, not padded. */
void chart_add_bar(Text *text, double share, size_t width);

/* A character for each of the result table's rows from `first` up to `end`, as high as the column's share of `peak`. */
void chart_add_sparkline(Output *out, const ResultTable *result, const char *column, size_t first, size_t end,
                         double peak);

/* The row with the greatest value in a column. The result table has rows. */
size_t chart_peak_row(const ResultTable *result, const char *column);

/* The context with its time cut into `steps` intervals or just under, and no limit on rows. */
AnalysisContext chart_context(const AnalysisContext *context, size_t steps);

/* The times at the two ends of a chart that is `width` columns wide, padded to that. */
void chart_add_axis(Output *out, Span span, size_t width);
