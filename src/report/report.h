/* A command's result for a trace, a scope and its options: a headline, tables and warnings. Nothing here prints.
 * A front calls, in this order:
 *
 *     report_new(), report_set_option() for each option, report_prepare(),
 *     report_load() or report_use_trace(), report_begin(),
 *
 * and then asks for the headline and the tables, or has render/render.h write them. Any of these may raise. */
#pragma once

#include "model/health.h"
#include "report/command.h"
#include "report/kept_trace.h"
#include "report/shared_options.h"

typedef struct {
    const Option *option;
    const char *word; /* "" for a switch */
} OptionUse;

typedef VEC(OptionUse) OptionUseVec;

typedef struct {
    const char *kind; /* `warning`, `note`, or NULL for a plain remark */
    const char *text;
} Warning;

struct Report {
    Arena *arena;
    const Command *command;
    SharedOptions shared;
    void *options; /* the command's own, of the type that its file defines */
    OptionUseVec given;
    Parts parts;
    const char *missing;
    const Trace *const *traces; /* for a command that loads itself: its inputs, if they are loaded already; or NULL */
    KeptTrace *kept;            /* which report_load() takes in place of the inputs; or NULL */
    bool is_confined;           /* source is read only under the folders of --source */
    Loader *loader;             /* NULL unless report_load() was called */
    AnalysisContext context;
    VEC(Warning) warnings; /* for the front to show */
    bool has_warned[HEALTH_KIND_COUNT];
    Error verdict; /* to end with, once the result is written */
};

Report *report_new(Arena *arena, const Command *command);

/* Returns the command's own option of that name, or else the shared one, or else NULL. */
const Option *command_option(const Command *command, const char *name);

/* `option` is one that command_option() gives. `word` must outlive the report. */
Status report_set_option(Report *report, const Option *option, const char *word, Error *error);

typedef struct {
    const char *name; /* without `--` */
    const char *word; /* NULL for a switch */
} NamedOption;

typedef VEC(NamedOption) NamedOptionVec;

/* Sets them in the order of their declarations, as the command line does. The words must outlive the report. */
Status report_set_options(Report *report, NamedOptionVec options, Error *error);

/* Adds those of `general` that `options` does not have. One that is there with no value takes that of `general`. */
void named_options_complete(Arena *arena, NamedOptionVec *options, NamedOptionVec general);

/* Sets `shared.format`, if the command has the format of that name. */
Status report_set_format(Report *report, const char *name, Error *error);

/* Returns the word that an option was given, or NULL. */
const char *report_option_word(const Report *report, const char *name);

/* Checks the options against each other, and finds the parts that are needed. */
Status report_prepare(Report *report, Error *error);

/* Loads all inputs as one trace, and warns of what was lost in it. */
Status report_load(Report *report, Error *error);

/* Takes a trace that has the report's parts already, with its scope. */
void report_use_trace(Report *report, const Trace *trace);

Status report_begin(Report *report, Error *error);

/* All of report_prepare(), report_load() if the command needs that, and report_begin(). */
Status report_run(Report *report, Error *error);

/* Returns NULL if the trace has nothing for the command. */
static inline const char *report_headline(const Report *report, const AnalysisContext *context) {
    return report->command->headline ? report->command->headline(context, report->options) : NULL;
}

/* Returns the headline, or else what to say in place of one. NULL for a command that has neither. */
const char *report_sentence(const Report *report);

/* Returns what to say in place of a headline. */
const char *report_missing(const Report *report);

/* Fails if the command has no table of that name, or lacks an option for it. */
Status report_find_section(const Report *report, const char *name, const Section **section, Error *error);

/* `context` is the report's, or a copy with another arena and limit. Tables may be made side by side. */
static inline ResultTable *report_table(const Report *report, const Section *section, const AnalysisContext *context) {
    return section->make(context, report->options, report->shared.interval_ns);
}

static inline void report_warn(Report *report, const char *kind, const char *text) {
    *VEC_ADD(report->arena, &report->warnings) = (Warning){kind, text};
}

/* Warns of the losses and repairs that bear on the report's parts, each once. */
void report_warn_of_health(Report *report);

/* Whether text is wanted, and not just one table of it. */
static inline bool report_wants_prose(const Report *report) {
    return report->shared.format == FORMAT_TEXT && !report->shared.table;
}

/* Returns a copy of the report for other inputs, in a new arena under `parent`. It has loaded nothing. */
Report *report_for_inputs(const Report *report, Arena *parent, const char *const *paths, size_t count);

/* Loads one input by itself into `*input`, which the caller closes whether or not that fails. */
Status report_open_input(const Report *report, size_t index, Parts parts, Report **input, Error *error);

/* Takes over the warnings of an input, and frees it. */
void report_close_input(Report *report, Report *input);

/* Whether a path leads to an input. Once the inputs are loaded, that includes the files of a folder. */
bool report_has_input(const Report *report, const char *path);

/* Fails if the path, which may be NULL, leads to an input. */
Status report_check_output(const Report *report, const char *path, Error *error);
