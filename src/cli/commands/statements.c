#include "cli/commands/statements.h"

static void on_begin(void *context, const ResultColumn *columns, size_t count) {
    Run *run = context;
    TableWriter *writer = run->writer;
    run->report->parts |= run->report->loader->trace->built;
    report_warn_of_health(run->report);
    run_print_warnings(run, run->report);
    if (writer->format == FORMAT_TEXT && writer->table_count > 0) output_line(writer->out, STYLE_PLAIN, "");
    table_writer_begin(writer,
                       writer->table_count ? text_format(run->arena, "rows_%zu", writer->table_count + 1) : "rows",
                       columns, count);
}

static bool on_row(void *context, const Value *values) {
    Run *run = context;
    table_writer_row(run->writer, values);
    return run->writer->row_count < run->report->context.limit;
}

static void on_end(void *context) { table_writer_end(((Run *)context)->writer); }

static void on_advice(void *context, const char *advice) { run_say(context, "note", advice); }

Status statements_run(Run *run, Query *query, const char *sql, bool is_interactive, Error *error) {
    TableWriter *writer = run->writer;
    writer->out->width = 0; /* a value that was asked for is not cut */
    Status status = query_run(query, sql, &(QuerySink){run, on_begin, on_row, on_end, on_advice}, error);
    if (status == STATUS_OK && writer->table_count == 0 && !is_interactive)
        run_say(run, "note", "the SQL has no statement that gives rows");
    if (status == STATUS_OK && writer->format == FORMAT_JSON && writer->table_count == 0) {
        on_begin(run, NULL, 0);
        on_end(run);
    }
    table_writer_finish(writer);
    return status;
}
