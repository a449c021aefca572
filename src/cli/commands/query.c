#include "base/lines.h"
#include "base/system.h"
#include "cli/commands/query_each.h"
#include "cli/commands/shell.h"
#include "cli/commands/statements.h"

static Status read_script(Run *run, const char *path, Error *error) {
    for (size_t i = 0; i < run->options.load.path_count; i++)
        if (strcmp(path, "-") == 0 && strcmp(run->options.load.paths[i], "-") == 0)
            return error_set(error, STATUS_USAGE,
                             "the trace takes standard input, so the SQL needs --sql or --sql-file");
    Blob file;
    Status status = blob_open_text(run->arena, path, &file, error);
    if (status != STATUS_OK) return status;
    Text sql = {.arena = run->arena};
    text_add_utf8(&sql, bytes_without_bom(file.bytes));
    run->state = (void *)text_string(&sql);
    if (strlen(run->state) == sql.size) return STATUS_OK;
    return error_set(error, STATUS_INPUT, "%s: holds zero bytes, and so is not SQL; save it as UTF-8", file.name);
}

/* Leaves the SQL in `state`, or NULL for the shell. */
static Status query_prepare(Run *run, Error *error) {
    const char *sql = run->options.given[OPTION_SQL], *path = run->options.given[OPTION_SQL_FILE];
    if (sql && path) return error_set(error, STATUS_USAGE, "give --sql or --sql-file, not both");
    run->state = (void *)sql;
    Status status =
        !sql && (path || !system_is_terminal(stdin)) ? read_script(run, path ? path : "-", error) : STATUS_OK;
    run->loads_itself = run->options.given[OPTION_EACH];
    if (status == STATUS_OK && run->loads_itself && !run->state)
        return error_set(error, STATUS_USAGE, "--each needs --sql or --sql-file");
    if (run->state) run->parts |= query_parts(run->arena, run->state);
    return status;
}

static Status query_show(Run *run, Error *error) {
    if (run->loads_itself) return query_each(run, run->state, error);
    Query *query = query_new(run->arena, run->loader);
    return run->state ? statements_run(run, query, run->state, error) : shell_run(run, query, error);
}

const Command command_query = {
    "query",
    "SQL over the trace, or a shell for it",
    .about =
        "The dialect is SQLite's, and `weft tables` lists what there is. Times are in nanoseconds. With neither "
        "--sql nor --sql-file, statements come from standard input; on a terminal that is a shell with history "
        "and completion. With --each, the traces are queried one by one on all cores, and the column `trace` says which a row is of; one that cannot be read is reported, and the status is then 3.",
    .example = "weft query app.nettrace --sql 'select reason, percentile(pause_dur, 95) from gc group by 1'",
    .options = OPTION_BIT(SQL) | OPTION_BIT(SQL_FILE) | OPTION_BIT(EACH),
    .prepare = query_prepare,
    .show = query_show,
};
