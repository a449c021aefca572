#include "server/table_json.h"

#include "model/stacks.h"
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

void json_put_stack(JsonWriter *json, const Trace *trace, uint32_t stack) {
    enum { MOST_FRAMES = 500 };
    const StackTable *stacks = &trace->stack;
    IndexVec frames = {0};
    for (; stack != NONE && frames.count < MOST_FRAMES; stack = stacks->parent_id[stack])
        *VEC_ADD(json->text->arena, &frames) = stack;
    json_begin_array(json, "stack");
    VEC_EACH(const uint32_t, frame, frames) json_put_text(json, NULL, trace_text(trace, stacks->function[*frame]));
    json_end(json);
    json_begin_array(json, "sources");
    VEC_EACH(const uint32_t, frame, frames) {
        Location place = stack_location(trace, stacks, *frame);
        json_begin_object(json, NULL);
        json_put_text(json, "module", trace_text(trace, stacks->module[*frame]));
        json_put_text(json, "file", trace_text(trace, place.file));
        json_put_int(json, "line", place.line);
        json_put_bool(json, "inlined", stack_is_inlined(trace, stacks, *frame));
        json_put_bool(json, "own", stacks->own[*frame] == true);
        json_end(json);
    }
    json_end(json);
}
