/* Tables of any size stream through this as aligned text, CSV, or named arrays in one JSON object. */
#pragma once

#include "report/render/grid.h"

/* Those after JSON are only for the commands that write them themselves. */
typedef enum {
    FORMAT_TEXT,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_MARKDOWN,
    FORMAT_JUNIT,
    FORMAT_FOLDED,
    FORMAT_HTML
} OutputFormat;

#define USUAL_FORMATS "text|csv|json"
#define ALL_FORMATS USUAL_FORMATS "|markdown|junit|folded|html" /* by OutputFormat */

/* Takes tables as values, in place of the output. They hold only during each call. */
typedef struct {
    void *context;
    void (*begin)(void *context, const char *name, const ResultColumn *columns, size_t count);
    void (*row)(void *context, const Value *values);
    void (*end)(void *context, size_t omitted_rows);
} TableSink;

typedef struct {
    Output *out;
    OutputFormat format;
    const char *null_text; /* in text */
    size_t table_count;
    const TableSink *sink; /* or NULL; it gets the tables of JSON */

    /* The table under way. */
    Arena *table_arena; /* NULL if there is none */
    size_t column_count, row_count, omitted_rows;
    const Bytes *json_keys;
    Grid *grid;
} TableWriter;

TableWriter *table_writer_new(Output *out, OutputFormat format);

void table_writer_begin(TableWriter *writer, const char *name, const ResultColumn *columns, size_t count);
void table_writer_row(TableWriter *writer, const Value *values);
void table_writer_end(TableWriter *writer);

/* Writes a whole table. In text, it leaves out columns that are all NULL, and draws bars for the column `bars` unless
 * that is NULL. */
void table_writer_result(TableWriter *writer, const char *name, const ResultTable *result, const char *bars);

/* Ends a JSON object, and flushes. More tables would start another. */
void table_writer_finish(TableWriter *writer);
