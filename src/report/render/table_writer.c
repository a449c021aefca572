#include "report/render/table_writer.h"

#include "report/render/csv.h"
#include "report/render/json.h"

enum { FLUSH_BYTES = 64 << 10 };

TableWriter *table_writer_new(Output *out, OutputFormat format) {
    TableWriter *writer = ARENA_NEW(out->arena, TableWriter);
    *writer = (TableWriter){out, format, "-"};
    return writer;
}

void table_writer_begin(TableWriter *writer, const char *name, const ResultColumn *columns, size_t count) {
    Output *out = writer->out;
    Arena *arena = writer->table_arena = arena_new(out->arena);
    bool is_first = writer->table_count++ == 0;
    writer->column_count = count;
    writer->row_count = writer->omitted_rows = 0;
    if (writer->sink) {
        writer->sink->begin(writer->sink->context, name, columns, count);
    } else if (writer->format == FORMAT_TEXT) {
        writer->grid = grid_new(arena, out, columns, count, writer->null_text);
    } else if (writer->format == FORMAT_CSV) {
        Value *names = ARENA_ARRAY(arena, Value, count);
        for (size_t i = 0; i < count; i++) names[i] = value_text(columns[i].name);
        if (!is_first) text_add_char(&out->text, '\n');
        csv_add_row(&out->text, names, count, out->terminal);
    } else {
        writer->json_keys = json_begin_table(&out->text, arena, name, columns, count, is_first);
    }
}

void table_writer_row(TableWriter *writer, const Value *values) {
    Output *out = writer->out;
    if (writer->sink)
        writer->sink->row(writer->sink->context, values);
    else if (writer->format == FORMAT_TEXT)
        grid_add(writer->grid, values);
    else if (writer->format == FORMAT_CSV)
        csv_add_row(&out->text, values, writer->column_count, out->terminal);
    else
        json_add_row(&out->text, writer->json_keys, values, writer->column_count, writer->row_count == 0);
    writer->row_count++;
    if (out->text.size >= FLUSH_BYTES) output_flush(out);
}

void table_writer_end(TableWriter *writer) {
    if (writer->format == FORMAT_TEXT) grid_flush(writer->grid);
    if (writer->sink)
        writer->sink->end(writer->sink->context, writer->omitted_rows);
    else if (writer->format == FORMAT_JSON)
        json_end_table(&writer->out->text, writer->row_count > 0);
    arena_free(writer->table_arena);
    writer->table_arena = NULL;
}

void table_writer_result(TableWriter *writer, const char *name, const ResultTable *result, const char *bars) {
    table_writer_begin(writer, name, result->columns, result->column_count);
    if (writer->format == FORMAT_TEXT) grid_prepare(writer->grid, result, bars);
    for (size_t row = 0; row < result->row_count; row++) table_writer_row(writer, result_row(result, row));
    writer->omitted_rows = result->omitted;
    table_writer_end(writer);
}

void table_writer_finish(TableWriter *writer) {
    if (writer->format == FORMAT_JSON && !writer->sink && writer->table_count > 0) json_end_tables(&writer->out->text);
    writer->table_count = 0;
    output_flush(writer->out);
}
