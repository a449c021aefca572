/* Small charts made of block characters. */
#pragma once

#include "analysis/context.h"
#include "report/render/output.h"

/* A bar of `share` (0 to 1) of `width` columns, not padded. */
void chart_add_bar(Text *text, double share, size_t width);

/* One column of a table, to be drawn. */
typedef struct {
    const ResultTable *result;
    size_t column;
    Unit unit;
    Value peak; /* NULL if there are no rows */
} Chart;

Chart chart_new(const ResultTable *result, const char *column);

static inline double chart_number(const Chart *chart, size_t row) {
    return value_number(result_row(chart->result, row)[chart->column]);
}

/* Adds a character for each row, as high as its share of the peak. */
void chart_add_sparkline(Output *out, const Chart *chart);

/* Returns the length of interval that cuts the scope into `steps`, or just under. */
static inline int64_t chart_interval_ns(const AnalysisContext *context, size_t steps) {
    return run_dur_of(context, NONE) / (int64_t)steps + 1;
}

/* The times at the two ends of a chart that is `width` columns wide, padded to that. */
void chart_add_axis(Output *out, Span span, size_t width);
