#include "server/table_json.h"

#include "report/render/cell.h"

static void columns_write(const ResultTable *result, const Trace *trace, JsonWriter *json) {
    static const char *const units[UNIT_OF_ROW + 1] = {
        [UNIT_COUNT] = "count", [UNIT_TS] = "ts",       [UNIT_EXACT_TS] = "ts",      [UNIT_DUR] = "dur",
        [UNIT_BYTES] = "bytes", [UNIT_SHARE] = "share", [UNIT_FUNCTION] = "function"};
    for (size_t i = 0; i < result->column_count; i++) {
        const ResultColumn *column = &result->columns[i];
        bool is_shown =
            column->show == SHOW_ALWAYS || (column->show == SHOW_SEVERAL && trace && trace->process.table.count > 1);
        json_begin_object(json, NULL);
        json_put_text(json, "unit", units[column->unit]);
        json_put_bool(json, "shown", is_shown);
        json_put_text(json, "name", column->name);
        json_put_text(json, "heading", column_heading(json->text->arena, column));
        json_end(json);
    }
}

static void rows_write(const ResultTable *result, const Trace *for_texts, JsonWriter *json) {
    Text cell = {.arena = json->text->arena};
    for (size_t row = 0; row < result->row_count; row++) {
        const Value *values = result_row(result, row);
        json_begin_array(json, NULL);
        for (size_t i = 0; i < result->column_count; i++) {
            if (!for_texts || values[i].kind == VALUE_NULL || values[i].kind >= VALUE_TEXT) {
                json_put_value(json, NULL, for_texts ? value_null() : values[i]);
                continue;
            }
            cell.size = 0;
            cell_add_in_row(&cell, result->columns, values, i, for_texts->trace_bounds.start_ts[0]);
            json_put_text(json, NULL, text_string(&cell));
        }
        json_end(json);
    }
}

void json_put_table(JsonWriter *json, const char *key, const ResultTable *result, const Trace *trace) {
    json_begin_object(json, key);
    json_begin_array(json, "columns");
    columns_write(result, trace, json);
    json_end(json);
    json_begin_array(json, "rows");
    rows_write(result, NULL, json);
    json_end(json);
    json_begin_array(json, "texts");
    if (trace) rows_write(result, trace, json);
    json_end(json);
    json_put_int(json, "omitted", (int64_t)result->omitted);
    json_end(json);
}
