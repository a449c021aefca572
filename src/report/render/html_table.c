#include "report/render/html_table.h"

#include "analysis/profile/names.h"
#include "base/units.h"
#include "report/render/cell.h"

void html_add(Text *text, const char *before, const char *plain, const char *after) {
    text_add(text, before);
    text_add_markup(text, plain, "<>&\"'");
    text_add(text, after);
}

/* Returns the kind of the column's first value that is not NULL, or VALUE_NULL if it is not to be shown. */
static ValueKind column_kind(const Trace *trace, const ResultTable *result, size_t column) {
    ColumnShow show = result->columns[column].show;
    if (show != SHOW_ALWAYS && !(show == SHOW_SEVERAL && trace->process.table.count > 1)) return VALUE_NULL;
    for (size_t row = 0; row < result->row_count; row++)
        if (result_row(result, row)[column].kind != VALUE_NULL) return result_row(result, row)[column].kind;
    return VALUE_NULL;
}

static bool row_is_blamed(const ResultTable *result, size_t row) {
    for (size_t i = 0; i < result->column_count; i++)
        if (strcmp(result->columns[i].name, "blamed") == 0) return result_row(result, row)[i].integer == true;
    return false;
}

void html_add_table(const AnalysisContext *context, Text *text, const char *title, const ResultTable *result) {
    if (result->row_count == 0) return;
    ValueKind *kinds = ARENA_ARRAY(context->arena, ValueKind, result->column_count);
    html_add(text, "<figure><table><caption>", title, "</caption>\n<tr>");
    for (size_t i = 0; i < result->column_count; i++)
        if ((kinds[i] = column_kind(context->trace, result, i)) != VALUE_NULL)
            html_add(text, kinds[i] < VALUE_TEXT ? "<th class=number>" : "<th>",
                     column_heading(context->arena, &result->columns[i]), "</th>");
    for (size_t row = 0; row < result->row_count; row++) {
        text_add(text, row_is_blamed(result, row) ? "</tr>\n<tr class=blamed>" : "</tr>\n<tr>");
        for (size_t i = 0; i < result->column_count; i++) {
            if (kinds[i] == VALUE_NULL) continue;
            Text cell = {.arena = context->arena};
            const Value *values = result_row(result, row);
            if (result->columns[i].unit == UNIT_FUNCTION && values[i].kind == VALUE_TEXT)
                cell_add_text(&cell, value_text(function_short_name(context->arena, values[i].text)), UNIT_FUNCTION, 0);
            else
                cell_add_in_row(&cell, result->columns, values, i, context->trace->trace_bounds.start_ts[0]);
            html_add(text, kinds[i] < VALUE_TEXT ? "<td class=number>" : "<td>", text_string(&cell), "</td>");
        }
    }
    text_add(text, "</tr></table>");
    if (result->omitted) html_add(text, "<small>and ", label_count((int64_t)result->omitted).text, " more</small>");
    text_add(text, "</figure>\n");
}
