/* The file that a result is written to, with what text needs to know of it: its width, and whether it has colours. */
#pragma once

#include "base/outfile.h"
#include "base/text.h"

typedef enum { STYLE_PLAIN, STYLE_STRONG, STYLE_FAINT, STYLE_GOOD, STYLE_WARNING, STYLE_ACCENT, STYLE_HOT } Style;

typedef struct Output {
    Arena *arena;
    Outfile *file;
    bool terminal, colour;
    size_t width;      /* that text tables are fitted to; 0 for none */
    int64_t origin_ts; /* text shows times from this */
    bool several_processes;
    Text text; /* not yet written */
    uint64_t written_bytes;
    void (*before_write)(const struct Output *out); /* may be NULL */
    void *context;                                  /* for that */
} Output;

/* With no `file`, all of the text stays in `text`. */
Output *output_new(Arena *arena, Outfile *file);

void output_flush(Output *out);

/* These are for text, and make control characters visible. */
void output_add(Output *out, Style style, const char *text);
void output_line(Output *out, Style style, const char *text);
void output_pad(Output *out, size_t columns);
/* Wraps at spaces and ends the line. The cursor is taken to be at column `indent`, where later lines also start. */
void output_paragraph(Output *out, Style style, size_t indent, const char *text);
/* Adds an empty line, and then a title. */
void output_title(Output *out, const char *title);
void output_style(Output *out, Style style);

/* The width for prose and charts. */
static inline size_t output_prose_width(const Output *out) { return out->width ? MIN(out->width, 100) : 100; }
