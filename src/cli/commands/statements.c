#include "cli/commands/statements.h"

static void on_begin(void *context, const ResultColumn *columns, size_t count) {
    Run *run = context;
    Output *out = run->out;
    run->parts |= run->loader->trace->built;
    run_warn(run);
    if (out->format == FORMAT_TEXT && out->table_count > 0) output_line(out, STYLE_PLAIN, "");
    output_table_begin(out, out->table_count ? text_format(run->arena, "rows_%zu", out->table_count + 1) : "rows",
                       columns, count);
}

static bool on_row(void *context, const Value *values) {
    Run *run = context;
    output_row(run->out, values);
    return run->out->row_count < run->context.limit;
}

static void on_end(void *context) { output_table_end(((Run *)context)->out); }

Status statements_run(Run *run, Query *query, const char *sql, Error *error) {
    Output *out = run->out;
    out->null_text = "NULL";
    out->width = 0; /* a value that was asked for is not cut */
    Status status = query_run(query, sql, &(QuerySink){run, on_begin, on_row, on_end}, error);
    if (status == STATUS_OK && out->table_count == 0 && run->state)
        console_print(run->console, run->arena, "note", "the SQL has no statement that gives rows");
    if (status == STATUS_OK && out->format == FORMAT_JSON && out->table_count == 0) {
        on_begin(run, NULL, 0);
        on_end(run);
    }
    output_finish(out);
    return status;
}
