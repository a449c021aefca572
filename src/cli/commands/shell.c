#include "cli/commands/shell.h"

#include <editline/readline.h>
#include <stdlib.h>
#include <strings.h>

#include "cli/commands/statements.h"
#include "os/signals.h"
#include "query/catalog.h"
#include "query/functions.h"

enum { HISTORY_LINES = 1000 };

static const char *const own_words[] = {".tables", ".schema", ".format", ".help", ".quit"};

/* Libedit's callbacks take no context. */
static struct {
    Interner words;
    size_t next;
} completion;

static char *next_completion(const char *start, int later) {
    if (!later) completion.next = 0;
    while (completion.next < completion.words.items.count) {
        const char *word = (const char *)completion.words.items.at[completion.next++].at;
        if (strncasecmp(word, start, strlen(start)) == 0) return strdup(word);
    }
    return NULL;
}

static char **complete(const char *start, int from, int to) {
    (void)to;
    rl_attempted_completion_over = 1; /* never the names of files */
    bool own = from == 1 && rl_line_buffer[0] == '.';
    if (!own) return rl_completion_matches(start, next_completion);
    for (size_t i = 0; i < COUNT_OF(own_words); i++)
        if (*start && text_starts_with(own_words[i] + 1, start)) rl_insert_text(own_words[i] + 1 + strlen(start));
    return NULL;
}

static void completion_init(Run *run) {
    static const char *const keywords[] = {"select", "from",   "where",  "group",    "order",   "limit",
                                           "join",   "using",  "having", "distinct", "between", "desc",
                                           "count",  "create", "view",   "with",     "like"};
    completion.words = (Interner){.arena = run->arena};
    for (size_t i = 0; i < COUNT_OF(keywords); i++) intern_add(&completion.words, bytes_of(keywords[i]));
    for (const TableDecl *table = table_decls; table < table_decls + TABLE_COUNT; table++)
        if (table->help) intern_add(&completion.words, bytes_of(table->name));
    for (const TableDecl *table = table_decls; table < table_decls + TABLE_COUNT; table++)
        for (uint32_t i = 0; i < table->column_count && table->help; i++)
            if (table->columns[i].help) intern_add(&completion.words, bytes_of(table->columns[i].name));
    for (size_t i = 0; i < sql_function_count; i++) intern_add(&completion.words, bytes_of(sql_functions[i].name));
    rl_basic_word_break_characters = " \t\n\"'`,.;()<>=+-*/|";
    rl_attempted_completion_function = complete;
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
        fputs("A statement ends with ; and may take several lines. Ctrl-C stops it.\n"
              ".tables                the tables\n"
              ".schema [PATTERN]      their columns\n"
              ".format text|csv|json  how results are printed\n"
              ".quit                  or Ctrl-D\n",
              stderr);
    } else if (option_choose("format", USUAL_FORMATS, argument, &format, &error) == STATUS_OK) {
        run->writer->format = (OutputFormat)format;
    } else {
        run_say(run, NULL, error.message);
    }
    table_writer_finish(run->writer);
}

/* False at the end of input. Ctrl-C drops what has been typed. */
static bool read_line(Text *pending) {
    char *line = readline(pending->size ? "  ... " : "weft> ");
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

static void remember(Run *run, const char *entry, const char *history_path) {
    char *line = arena_copy(run->arena, bytes_of(entry));
    for (char *at = line; !strstr(entry, "--") && (at = strchr(at, '\n'));) *at = ' ';
    add_history(line);
    if (history_path) write_history(history_path);
}

static void on_interrupt(void *query) { query_interrupt(query); }

Status shell_run(Run *run, Query *query, Error *error) {
    const char *home = getenv("HOME"), *history_path = home ? text_format(run->arena, "%s/.weft_history", home) : NULL;
    completion_init(run);
    rl_outstream = stderr;
    stifle_history(HISTORY_LINES);
    if (history_path) read_history(history_path);
    console_clear_progress(run->console);
    fputs("End a statement with ;  Tab completes, .help tells more, Ctrl-D quits.\n", stderr);
    os_signals_interrupt(on_interrupt, query);
    Status status = STATUS_OK;
    for (Text pending = {.arena = run->arena};
         (status == STATUS_OK || status == STATUS_USAGE) && read_line(&pending);) {
        const char *entry = text_string(&pending);
        if (entry[0] != '.' && !query_is_complete(entry)) continue;
        remember(run, entry, history_path);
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
