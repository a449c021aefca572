/* What a command is declared with: its options, the parts that it needs, a headline that gives the answer, and the
 * tables behind that. A command is a file in commands/ and a line in commands.h; commands/exceptions.c is a short one.
 */
#pragma once

#include "report/brief.h"
#include "report/option.h"
#include "report/render/table_writer.h"

typedef struct Report Report; /* see report.h */

enum {
    MAIN_TABLE = 1,   /* what CSV gives by default: the first such table that applies and has rows */
    NOT_IN_TEXT = 2,  /* unless --table names it */
    AS_SPARKLINE = 4, /* in text, unless --table names it or --interval is given */
    ONLY_LEADERS = 8, /* has its first few rows in JSON too, unless --table names it or --limit is given */
    ON_REQUEST = 16,  /* is given only if --table names it */
};

/* One of a command's tables. */
typedef struct {
    const char *name; /* in JSON and for --table; public */
    ResultTable *(*make)(const AnalysisContext *context, const void *options, int64_t interval_ns);
    const char *title;
    unsigned flags;
    size_t text_rows;                      /* shown unless --limit is given; 0 for the default */
    const char *chart;                     /* a column to draw, or NULL */
    bool (*applies)(const Report *report); /* NULL for always */
    const char *needed_option;             /* without which it cannot be made, or NULL */
} Section;

/* A command's file defines `Options`, and lists its tables as
 *
 *     #define SECTIONS(S) S(name, EXPRESSION, "Title", other fields of Section) ...
 *
 * The expression makes the table from `context`, `options` and `interval_ns`. DEFINE_SECTIONS(SECTIONS) then defines
 * the array `sections`. */
#define SECTION_FUNCTION(name, expression, ...) \
    static ResultTable *name##_make(const AnalysisContext *context, const void *untyped, UNUSED int64_t interval_ns) { \
        UNUSED const Options *options = untyped; \
        return expression; \
    }
#define SECTION_ENTRY(name, expression, ...) {#name, name##_make, __VA_ARGS__},
#define DEFINE_SECTIONS(LIST) LIST(SECTION_FUNCTION) static const Section sections[] = {LIST(SECTION_ENTRY){0}}

#define EACH_SECTION(section, command) \
    for (const Section *section = (command)->sections; section && section->name; section++)

typedef struct {
    const Option *list;
    size_t size;          /* of the command's `Options` */
    const void *defaults; /* one of those; NULL if all are zero */
} CommandOptions;

typedef struct {
    const char *name, *summary;
    const char *about, *example; /* for --help */
    const char *operands;        /* for --help, if they are not traces */
    CommandOptions options;
    const char *more_formats; /* such as "|junit", or NULL */
    bool trace_optional;
    bool takes_program;   /* its operands are a program and its arguments */
    bool loads_itself;    /* each input by itself, with report_open_input() */
    bool writes_baseline; /* to -o, which is then not for its result */
    bool shows_no_names;  /* of sampled functions, so that their debug information need not be read */
    bool explains_names;  /* so that it needs no note of those that are missing */
    Parts parts;
    Parts side_parts; /* also loaded, but damage in them gives no warning */

    /* Each of these functions may be NULL. `prepare` runs before loading: it may check the options, fill in defaults
     * and add to `report->parts`. `begin` runs after it, and works out what the headline and the tables share. */
    Status (*prepare)(Report *report, Error *error);
    Status (*begin)(Report *report, Error *error);
    /* Returns NULL if the trace has nothing for the command; `missing` then says so, and how to record it. */
    const char *(*headline)(const AnalysisContext *context, const void *options);
    const char *missing;
    const char *missing_in_java; /* in its place for a JVM; may be NULL */
    const Section *sections;

    const char *brief_title; /* of its lines in `weft report`, which `brief` fills in */
    void (*brief)(Brief *brief);

    void (*picture)(const Report *report, Output *out);                  /* in text, under the headline */
    Status (*render)(Report *report, TableWriter *writer, Error *error); /* in place of render_sections() */
    bool shows_health; /* in text, so that on a terminal it needs no warnings */
} Command;
