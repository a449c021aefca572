#include "cli/headline.h"

#include "cli/chart.h"
#include "report/cell.h"

bool headline_begin(Headline *headline, const AnalysisContext *context, Analysis *summary, const char *column) {
    AnalysisContext whole = context_with_limit(context, SIZE_MAX);
    *headline = (Headline){context, summary(&whole), .text.arena = context->arena};
    if (headline->summary->row_count == 0) return false;
    headline->row = chart_peak_row(headline->summary, column);
    if (context->trace->process.table.count > 1)
        text_addf(&headline->text,
                  "%s: ", process_label(context->arena, context->trace, (uint32_t)headline_int(headline, "upid")));
    return true;
}

const char *headline_cell(const Headline *headline, const char *column) {
    Text cell = {.arena = headline->context->arena};
    size_t index = result_column(headline->summary, column);
    cell_add_text(&cell, result_row(headline->summary, headline->row)[index], headline->summary->columns[index].unit,
                  0);
    return cell.size > 0 ? text_string(&cell) : "an unknown share";
}

void headline_add_count(Headline *headline, const char *column, const char *noun) {
    int64_t count = headline_int(headline, column);
    text_addf(&headline->text, "%s %s%s", label_count(count).text, noun, plural(count));
}

const char *headline_end(Headline *headline) {
    int64_t others = (int64_t)headline->summary->row_count - 1;
    text_add_char(&headline->text, '.');
    if (others > 0) text_addf(&headline->text, " That is the most of %s processes.", label_count(others + 1).text);
    return text_string(&headline->text);
}
