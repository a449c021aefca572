#include "base/lines.h"
#include "cli/commands/query_each.h"
#include "cli/commands/shell.h"
#include "cli/commands/statements.h"
#include "os/system.h"

typedef struct {
    const char *sql; /* NULL for the shell, once query_prepare() has run */
    const char *sql_path;
    bool takes_each;
} Options;

static const Option option_list[] = {
    {AS_TEXT(sql), "sql", "TEXT", "The statements to run"},
    {AS_TEXT(sql_path), "sql-file", "FILE", "A file with the statements to run", OPTION_NAMES_FILE},
    {AS_SWITCH(takes_each), "each", NULL, "Take each input by itself, and not all as one trace"},
    {0}};

static Status read_script(const Report *report, const char *path, const char **script, Error *error) {
    for (size_t i = 0; i < report->shared.load.path_count; i++)
        if (strcmp(path, "-") == 0 && strcmp(report->shared.load.paths[i], "-") == 0)
            return error_set(error, STATUS_USAGE,
                             "the trace takes standard input, so the SQL needs --sql or --sql-file");
    Blob file;
    Status status = blob_open_text(report->arena, path, &file, error);
    if (status != STATUS_OK) return status;
    Text sql = {.arena = report->arena};
    text_add_utf8(&sql, bytes_without_bom(file.bytes));
    *script = text_string(&sql);
    if (strlen(*script) == sql.size) return STATUS_OK;
    return error_set(error, STATUS_INPUT, "%s: holds zero bytes, and so is not SQL; save it as UTF-8", file.name);
}

static Status query_prepare(Report *report, Error *error) {
    Options *options = report->options;
    const char *path = options->sql_path;
    if (options->sql && path) return error_set(error, STATUS_USAGE, "give --sql or --sql-file, not both");
    Status status = !options->sql && (path || !os_is_terminal(stdin))
                        ? read_script(report, path ? path : "-", &options->sql, error)
                        : STATUS_OK;
    if (status == STATUS_OK && options->takes_each && !options->sql)
        return error_set(error, STATUS_USAGE, "--each needs --sql or --sql-file");
    QueryNeeds needs = options->sql ? query_needs(report->arena, options->sql) : (QueryNeeds){.reads_names = true};
    report->parts |= needs.parts;
    report->shared.load.read.skips_debug_info = !needs.reads_names;
    return status;
}

static Status query_command_run(Run *run, Error *error) {
    const Options *options = run->report->options;
    run->writer->null_text = "NULL";
    if (options->takes_each) return query_each(run, options->sql, error);
    Status status = run_load(run, run->report, error);
    if (status != STATUS_OK) return status;
    Query *query = query_new(run->arena, run->report->loader);
    return options->sql ? statements_run(run, query, options->sql, false, error) : shell_run(run, query, error);
}

const Action action_query = {
    {"query", "SQL over the trace, or a shell for it",
     .about =
         "The dialect is SQLite's, and `weft tables` lists what there is. Times are in nanoseconds. With neither "
         "--sql nor --sql-file, statements come from standard input; on a terminal that is a shell with history "
         "and completion. With --each, the traces are queried one by one on all cores, and the column `trace` says which a row is of; one that cannot be read is reported, and the status is then 3.",
     .example = "weft query app.nettrace --sql 'select reason, percentile(pause_dur, 95) from gc group by 1'",
     .options = {option_list, sizeof(Options)}, .prepare = query_prepare},
    .run = query_command_run,
};
