#include "server/table_json.h"

#include "report/cell.h"

static void columns_write(const ResultTable *result, const Trace *trace, Text *text) {
    static const char *const units[UNIT_OF_ROW + 1] = {
        [UNIT_COUNT] = "count", [UNIT_TS] = "ts",       [UNIT_EXACT_TS] = "ts",      [UNIT_DUR] = "dur",
        [UNIT_BYTES] = "bytes", [UNIT_SHARE] = "share", [UNIT_FUNCTION] = "function"};
    for (size_t i = 0; i < result->column_count; i++) {
        const ResultColumn *column = &result->columns[i];
        bool is_shown =
            column->show == SHOW_ALWAYS || (column->show == SHOW_SEVERAL && trace && trace->process.table.count > 1);
        text_addf(text, "%s{\"unit\":\"%s\",\"shown\":%s,\"name\":", i ? "," : "",
                  units[column->unit] ? units[column->unit] : "", is_shown ? "true" : "false");
        text_add_json(text, bytes_of(column->name));
        text_add(text, ",\"heading\":");
        text_add_json(text, bytes_of(column_heading(text->arena, column)));
        text_add_char(text, '}');
    }
}

static void value_write(Text *text, Value value) {
    const int64_t most_exact = 1LL << 53;
    bool is_large = value.kind == VALUE_UINT ||
                    (value.kind == VALUE_INT && (value.integer > most_exact || value.integer < -most_exact));
    if (value.kind == VALUE_JSON) value.kind = VALUE_TEXT;
    text_add(text, is_large ? "\"" : "");
    value_write_json(text, value);
    text_add(text, is_large ? "\"" : "");
}

static void rows_write(const ResultTable *result, const Trace *for_texts, Text *text) {
    Text cell = {.arena = text->arena};
    for (size_t row = 0; row < result->row_count; row++) {
        const Value *values = result_row(result, row);
        text_add(text, row ? ",[" : "[");
        for (size_t i = 0; i < result->column_count; i++) {
            text_add(text, i ? "," : "");
            if (!for_texts || values[i].kind == VALUE_NULL || values[i].kind >= VALUE_TEXT) {
                value_write(text, for_texts ? value_null() : values[i]);
                continue;
            }
            cell.size = 0;
            cell_add_in_row(&cell, result->columns, values, i, for_texts->trace_bounds.start_ts[0]);
            text_add_json(text, bytes_of(text_string(&cell)));
        }
        text_add_char(text, ']');
    }
}

void table_write_json(const ResultTable *result, const Trace *trace, Text *text) {
    text_add(text, "{\"columns\":[");
    columns_write(result, trace, text);
    text_add(text, "],\"rows\":[");
    rows_write(result, NULL, text);
    text_add(text, "],\"texts\":[");
    if (trace) rows_write(result, trace, text);
    text_addf(text, "],\"omitted\":%zu}", result->omitted);
}
