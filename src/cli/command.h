/* A command is mostly data: the parts that it needs, a sentence that gives the answer, and the tables behind that. */
#pragma once

#include "cli/output.h"

typedef struct Run Run;

enum {
    MAIN_TABLE = 1,   /* what CSV gives unless --table says otherwise: the first such that applies and has rows */
    NOT_IN_TEXT = 2,  /* unless --table names it */
    AS_SPARKLINE = 4, /* in text, unless --table names it or --interval is given */
    ONLY_LEADERS = 8, /* has its first few rows in JSON too, unless --table names it or --limit is given */
};

typedef struct {
    const char *name; /* in JSON and for --table; public */
    const char *title;
    Analysis *analysis;
    unsigned flags;
    size_t text_rows;                        /* shown unless --limit is given; 0 for the usual number */
    const char *chart;                       /* a column to draw, or NULL */
    bool (*applies)(const Options *options); /* NULL for always */
} Section;

/* A command's few lines in `weft report`: its headline, its course over time and its leading rows. */
typedef struct {
    const char *title;
    Analysis *over_time;
    const char *amount; /* the column of that to draw */
    Analysis *leaders;
    const char *share; /* their column for a bar */
    const char *(*label)(Arena *arena, const ResultTable *leaders, size_t row);
    Analysis *processes;      /* if the headline is of one process: the table that it is chosen from, or else NULL */
    const char *by;           /* the column of which it has most */
    const char *label_column; /* in place of `label` */
} Brief;

typedef struct {
    const char *name, *summary;
    const char *about, *example; /* for --help */
    const char *operands;        /* for --help, if they are not traces */
    OptionSet options;
    const char *more_formats; /* such as "|junit", or NULL */
    struct {
        const char *value_name, *help;
    } kind; /* what --kind takes, if not a kind of sample */
    bool trace_optional;
    bool takes_command; /* its operands are a program and its arguments */
    bool loads_itself;  /* each trace by itself, with run_load_one(), in `show` */
    Parts parts;
    Parts side_parts; /* also loaded, for a detail that their repairs do not bear on */

    /* May check the options, fill in defaults, and add to `run->parts`. */
    Status (*prepare)(Run *run, Error *error);
    /* NULL if the trace has nothing for the command; `missing` then says so, and how to record it. */
    const char *(*headline)(const AnalysisContext *context);
    const char *missing;
    void (*picture)(Run *run); /* in text, under the headline; may be NULL */
    const Section *sections;   /* ends with a zeroed one */
    Brief brief;
    /* NULL for run_show_sections(). */
    Status (*show)(Run *run, Error *error);
    /* In place of all that, for one that loads traces and writes files by itself. `out` is standard output. */
    Status (*drive)(Run *run, Error *error);
    bool shows_health; /* in text, so that on a terminal it needs no warnings */
} Command;

struct Run {
    Arena *arena;
    const Command *command;
    Options options;
    Console *console;
    Parts parts;
    bool loads_itself; /* this time, although its command usually does not */
    Loader *loader;    /* NULL if no trace was named */
    AnalysisContext context;
    Output *out;
    const char *missing; /* in place of the command's, or NULL */
    void *state;         /* the command's own */
    Error verdict;       /* to end with, once the output is written */
    int exit_status;     /* of a recorded command, which is then Weft's own */
    uint64_t warned;     /* kinds of health */
};

// clang-format off
#define COMMANDS(C) \
    C(record) C(report) C(view) C(why) C(info) C(frames) C(tasks) C(cores) C(threads) C(gc) C(allocs) C(jit) C(exceptions) C(locks) C(runtime) C(top) C(tree) \
    C(slices) C(io) C(diff) C(baseline) C(check) C(events) C(tables) C(query) C(export) C(merge) C(watch)
// clang-format on

#define COMMAND_DECLARE(name) extern const Command command_##name;
COMMANDS(COMMAND_DECLARE)
#undef COMMAND_DECLARE

/* In the order of the help and of the report. Ends in NULL. */
extern const Command *const commands[];

/* As this command takes it. `command` may be NULL. */
OptionDecl command_option(const Command *command, OptionId id);

/* Fails if the command has a fixed choice of kinds, and --kind is none of them. */
Status command_check_kind(const Command *command, const Options *options, Error *error);

/* Loads, shows and writes. */
Status run_command(Run *run, Error *error);

/* Sets `loader`, and warns. */
Status run_load(Run *run, Error *error);

/* Loads one input into `one`, a run with an arena of its own, for the caller to free. */
Status run_load_one(const Run *run, const char *const *path, Parts parts, Run *one, Error *error);

/* Once the inputs are loaded, that includes the files of a folder. */
bool run_has_input(const Run *run, const char *path);

/* Fails if the path, which may be NULL, leads to an input. */
Status run_check_output(const Run *run, const char *path, Error *error);

/* Warns of the losses and repairs that bear on what has been built, each once. */
void run_warn(Run *run);

/* Whether text is wanted, and not just one table of it. */
static inline bool run_wants_prose(const Run *run) {
    return run->options.format == FORMAT_TEXT && !run->options.given[OPTION_TABLE];
}
