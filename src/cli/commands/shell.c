#include "cli/commands/shell.h"

#include <stdlib.h>

#include "base/environment.h"
#include "cli/commands/statements.h"
#include "os/prompt.h"
#include "os/signals.h"
#include "os/system.h"
#include "query/catalog.h"
#include "query/functions.h"

static const char *const own_words[] = {".tables", ".schema", ".format", ".help", ".quit", NULL};

/* The list ends in NULL. */
static const char *const *completions_list(Arena *arena) {
    static const char *const keywords[] = {"select", "from",   "where",  "group",    "order",   "limit",
                                           "join",   "using",  "having", "distinct", "between", "desc",
                                           "count",  "create", "view",   "with",     "like"};
    Interner words = {.arena = arena};
    for (size_t i = 0; i < COUNT_OF(keywords); i++) intern_add(&words, bytes_of(keywords[i]));
    for (const TableDecl *table = table_decls; table < table_decls + TABLE_COUNT; table++)
        if (table->help) intern_add(&words, bytes_of(table->name));
    for (const TableDecl *table = table_decls; table < table_decls + TABLE_COUNT; table++)
        for (uint32_t i = 0; i < table->column_count && table->help; i++)
            if (table->columns[i].help) intern_add(&words, bytes_of(table->columns[i].name));
    for (size_t i = 0; i < sql_function_count; i++) intern_add(&words, bytes_of(sql_functions[i].name));
    const char **list = ARENA_ARRAY(arena, const char *, words.items.count + 1);
    for (size_t i = 0; i < words.items.count; i++) list[i] = (const char *)words.items.at[i].at;
    return list;
}

static void run_own_word(Run *run, const char *word, const char *argument) {
    AnalysisContext context = context_with_limit(&run->report->context, SIZE_MAX);
    unsigned format;
    Error error;
    if (strcmp(word, ".tables") == 0 || strcmp(word, ".schema") == 0) {
        table_writer_result(run->writer, word + 1,
                            (word[1] == 't' ? catalog_tables : catalog_columns)(&context, *argument ? argument : NULL),
                            NULL);
    } else if (strcmp(word, ".format") != 0) {
        fprintf(stderr,
                "A statement ends with ; and may take several lines. Ctrl-C stops it.\n"
                ".tables                the tables\n"
                ".schema [PATTERN]      their columns\n"
                ".format text|csv|json  how results are printed\n"
                ".quit                  or %s\n",
                os_prompt_end_key);
    } else if (option_choose("format", USUAL_FORMATS, argument, &format, &error) == STATUS_OK) {
        run->writer->format = (OutputFormat)format;
    } else {
        run_say(run, NULL, error.message);
    }
    table_writer_finish(run->writer);
}

/* False at the end of input. Ctrl-C drops what has been typed. */
static bool read_line(Text *pending) {
    char *line = os_prompt_read(pending->size ? "  ... " : "weft> ");
    if (os_signals_take_interrupt()) {
        pending->size = 0;
        fputc('\n', stderr);
    } else if (!line) {
        fputc('\n', stderr);
        return false;
    } else if (pending->size == 0 && *line && pattern_matches("help,quit,exit", line)) {
        text_addf(pending, ".%s", line);
    } else if (pending->size > 0 || line[strspn(line, " \t")]) {
        text_addf(pending, "%s%s", pending->size ? "\n" : "", line);
    }
    free(line);
    return true;
}

static void remember(Run *run, const char *entry) {
    char *line = arena_copy(run->arena, bytes_of(entry));
    for (char *at = line; !strstr(entry, "--") && (at = strchr(at, '\n'));) *at = ' ';
    os_prompt_remember(line);
}

static void on_interrupt(void *query) { query_interrupt(query); }

Status shell_run(Run *run, Query *query, Error *error) {
    const char *home = environment_get(run->arena, os_home_variable);
    os_prompt_start(home ? text_format(run->arena, "%s/.weft_history", home) : NULL, completions_list(run->arena),
                    own_words);
    console_clear_progress(run->console);
    fprintf(stderr, "End a statement with ;  %s, .help tells more, %s quits.\n", os_prompt_keys, os_prompt_end_key);
    os_signals_interrupt(on_interrupt, query);
    Status status = STATUS_OK;
    for (Text pending = {.arena = run->arena};
         (status == STATUS_OK || status == STATUS_USAGE) && read_line(&pending);) {
        const char *entry = text_string(&pending);
        if (entry[0] != '.' && !query_is_complete(entry)) continue;
        remember(run, entry);
        pending.size = 0;
        console_clear_progress(run->console);
        if (entry[0] != '.') {
            status = statements_run(run, query, entry, true, error);
            if (status == STATUS_USAGE) run_say(run, NULL, error->message);
            os_signals_take_interrupt();
            continue;
        }
        const char *word = cmdline_next_word(run->arena, &entry);
        if (strcmp(word, ".quit") == 0 || strcmp(word, ".exit") == 0) break;
        run_own_word(run, word, cmdline_next_word(run->arena, &entry));
    }
    os_signals_interrupt(NULL, NULL);
    return status == STATUS_USAGE ? STATUS_OK : status;
}
