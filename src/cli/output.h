/* The one renderer. Tables stream through it as aligned text, CSV, or named arrays in one JSON object. */
#pragma once

#include "base/outfile.h"
#include "cli/console.h"
#include "cli/options.h"

typedef enum { STYLE_PLAIN, STYLE_STRONG, STYLE_FAINT, STYLE_GOOD, STYLE_WARNING, STYLE_ACCENT, STYLE_HOT } Style;

typedef struct Grid Grid;

typedef struct {
    Arena *arena;
    Outfile *file;
    Console *console;
    OutputFormat format;
    bool terminal, colour;
    size_t width;      /* that text tables are fitted to; 0 for none */
    int64_t origin_ts; /* text shows times from this */
    bool several_processes;
    const char *null_text;
    Text text; /* not yet written */
    uint64_t written_bytes;

    /* The table under way. */
    Arena *table_arena;
    const ResultColumn *columns;
    size_t column_count, row_count, table_count;
    Bytes *json_keys;
    Grid *grid;
} Output;

Output *output_new(Arena *arena, Outfile *file, OutputFormat format, Console *console);

void output_table_begin(Output *out, const char *name, const ResultColumn *columns, size_t count);
void output_row(Output *out, const Value *values);
void output_table_end(Output *out);

/* In text, it leaves out columns that are all NULL, and draws bars for the column `bars` unless that is NULL. */
void output_result(Output *out, const char *name, const ResultTable *result, const char *bars);

void output_flush(Output *out);

/* Ends a JSON object, and flushes. More tables would start another. */
void output_finish(Output *out);

/* The rest is for text. All of it makes control characters visible. */
void output_add(Output *out, Style style, const char *text);
void output_line(Output *out, Style style, const char *text);
void output_pad(Output *out, size_t columns);
/* Wraps at spaces and ends the line. The cursor is taken to be at column `indent`, where later lines also start. */
void output_paragraph(Output *out, Style style, size_t indent, const char *text);
void output_style(Output *out, Style style);

/* The width for prose and charts. */
static inline size_t output_prose_width(const Output *out) { return out->width ? MIN(out->width, 100) : 100; }
