#include "report/headline.h"

#include "analysis/labels.h"
#include "report/render/cell.h"

Text headline_begin(const AnalysisContext *context, uint32_t upid) {
    Text text = {.arena = context->arena};
    if (context->trace->process.table.count > 1)
        text_addf(&text, "%s: ", process_label(context->arena, context->trace, upid));
    return text;
}

const char *headline_end(Text *text, size_t process_count) {
    text_add_char(text, '.');
    if (process_count > 1)
        text_addf(text, " That is the most of %s processes.", label_count((int64_t)process_count).text);
    return text_string(text);
}

void headline_add_count(Text *text, int64_t count, const char *noun) {
    text_addf(text, "%s %s%s", label_count(count).text, noun, plural(count));
}

const char *headline_figure(const AnalysisContext *context, Value value, Unit unit) {
    Text cell = {.arena = context->arena};
    cell_add_text(&cell, value, unit, 0);
    return cell.size > 0 ? text_string(&cell) : "an unknown share";
}
