#include "mcp/tools.h"

#include "base/pattern.h"
#include "base/units.h"
#include "mcp/answer.h"
#include "mcp/open_traces.h"
#include "mcp/schemas.h"
#include "os/clock.h"
#include "query/query.h"
#include "report/commands.h"
#include "report/render/page.h"

enum { MOST_ROWS = 2000 };

static Status fail_unknown(const ToolCall *call, const Command *command, const char *name, Error *error) {
    const Option *const lists[] = {command->options.list, shared_options};
    Text names = {.arena = call->arena};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        EACH_OPTION(option, lists[i]) {
            if (option_is_offered(command, option)) text_addf(&names, "%s%s", names.size ? ", " : "", option->name);
        }
    return error_set(error, STATUS_USAGE, "there is no argument `%s`; beside its traces, this call takes %s", name,
                     text_string(&names));
}

/* `skipped` has the arguments that are no options. */
static Status arguments_take(const ToolCall *call, const Command *command, json_t *arguments, const char *skipped,
                             NamedOptionVec *options, Error *error) {
    const char *key;
    json_t *value;
    json_object_foreach(arguments, key, value) {
        if (option_choose("", skipped, key, NULL, error) == STATUS_OK || json_is_null(value)) continue;
        char *name = arena_copy(call->arena, bytes_of(key));
        for (char *at = name; (at = strchr(at, '_'));) *at = '-';
        const Option *option = command_option(command, name);
        if (!option || !option_is_offered(command, option)) return fail_unknown(call, command, key, error);
        if (json_is_object(value) || json_is_array(value) || (!option->value_name && !json_is_boolean(value)))
            return error_set(error, STATUS_USAGE, "`%s` takes %s", key,
                             option->value_name ? option->value_name : "true or false");
        const char *word = json_is_number(value) ? text_format(call->arena, "%.15g", json_number_value(value))
                                                 : json_string_value(value);
        if (!json_is_false(value)) *VEC_ADD(call->arena, options) = (NamedOption){option->name, word};
    }
    return STATUS_OK;
}

static Status options_take(const ToolCall *call, Report *report, const char *skipped, Error *error) {
    const Command *command = report->command;
    json_t *own = strcmp(call->tool, "report") == 0 ? json_object_get(call->arguments, "options") : NULL;
    if (own && !json_is_object(own) && !json_is_null(own))
        return error_set(error, STATUS_USAGE, "`options` takes an object");
    NamedOptionVec options = {0};
    if (arguments_take(call, command, call->arguments, skipped, &options, error) != STATUS_OK ||
        arguments_take(call, command, own, "", &options, error) != STATUS_OK)
        return STATUS_USAGE;
    named_options_complete(call->arena, &options, call->server->setup.options);
    VEC_EACH(const char *const, folder, call->server->setup.folders) {
        if (command_option(command, "source")) *VEC_ADD(call->arena, &options) = (NamedOption){"source", *folder};
    }
    Status status = report_set_options(report, options, error);
    report->shared.limit = MIN(report->shared.limit, MOST_ROWS);
    return status;
}

static Status inputs_take(const ToolCall *call, Report *report, Error *error) {
    PathVec paths = {0};
    Status status = STATUS_OK;
    if (report->command == &command_diff) {
        status = paths_take(call, "before", &paths, error);
        *VEC_ADD(call->arena, &paths) = "vs";
        if (status == STATUS_OK) status = paths_take(call, "after", &paths, error);
    } else if (strcmp(call->tool, "tables") != 0 || json_object_get(call->arguments, "trace")) {
        status = paths_take(call, "trace", &paths, error);
    }
    LoadRequest *load = &report->shared.load;
    load->paths = paths.at, load->path_count = paths.count;
    load->read.progress = call->server->progress;
    load->takes_snapshots = load->never_fetches = report->is_confined = true;
    return status;
}

/* Those that the terminal shows, and those of one row. `tables` lists the columns only of the tables that are named. */
static bool section_is_usual(const Report *report, const Section *section) {
    if (report->command == &command_tables)
        return report_option_word(report, "name") || strcmp(section->name, "columns") != 0;
    return section_applies(report, section) && (!(section->flags & AS_SPARKLINE) || report->shared.interval_ns) &&
           (!(section->flags & NOT_IN_TEXT) || pattern_matches("summary,subject,notes", section->name));
}

static void sections_answer(const ToolCall *call, const Report *report) {
    const char *named = report->shared.table;
    AnswerTableVec tables = {0}, made = {0};
    EACH_SECTION(section, report->command) {
        if (named ? strcmp(named, section->name) != 0 : !section_is_usual(report, section)) continue;
        size_t rows = MAX(section->text_rows, named ? ALONE_TEXT_ROWS : section->text_rows ? 0 : DEFAULT_TEXT_ROWS);
        AnswerTable table = {section->name, section->title,
                             section_result(report, section, call->arena, MIN(rows, MOST_ROWS))};
        *VEC_ADD(call->arena, &made) = table;
        if (named || table.result->row_count > 0) *VEC_ADD(call->arena, &tables) = table;
    }
    answer_add_tables(call, report, tables);
    if (!named) answer_add_others(call, report, made);
}

static Status command_find(const ToolCall *call, const Command **command, Error *error) {
    const json_t *subject = strcmp(call->tool, "report") == 0 ? json_object_get(call->arguments, "subject") : NULL;
    const char *name = subject && !json_is_null(subject) ? json_string_value(subject) : call->tool;
    *command = name ? report_command_named(name) : NULL;
    if (*command && *command != &command_diff && (command_is_subject(*command) || tool_exists(name))) return STATUS_OK;
    if (*command && !subject) return STATUS_OK;
    Text names = {.arena = call->arena};
    for (const Command *const *each = report_commands; *each; each++)
        if (command_is_subject(*each)) text_addf(&names, "%s%s", names.size ? ", " : "", (*each)->name);
    return error_set(error, STATUS_USAGE, "`subject` takes one of %s", text_string(&names));
}

static Status command_answer(const ToolCall *call, Error *error) {
    enum { HEADLINE_WIDTH = 1000 };
    const Command *command;
    Status status = command_find(call, &command, error);
    if (status != STATUS_OK) return status;
    Report *report = report_new(call->arena, command);
    const char *skipped = command == &command_diff            ? "before|after"
                          : strcmp(call->tool, "report") == 0 ? "trace|subject|options"
                                                              : "trace";
    if ((status = options_take(call, report, skipped, error)) != STATUS_OK ||
        (status = inputs_take(call, report, error)) != STATUS_OK ||
        (status = report_prepare(report, error)) != STATUS_OK)
        return status;
    if (report->shared.load.path_count > 0 && command != &command_diff) status = open_trace_take(call, report, error);
    if (status == STATUS_OK && report->kept && !command->loads_itself) status = report_load(report, error);
    if (status != STATUS_OK || (status = report_begin(report, error)) != STATUS_OK) return status;
    if (command == &command_report && !report->shared.table) {
        answer_add_digest(call, report);
    } else {
        const char *headline = command == &command_report ? NULL : report_sentence(report);
        if (headline)
            json_object_set_new(
                call->answer, "headline",
                json_of_text(call->arena, arena_copy(call->arena, text_prefix(bytes_of(headline), HEADLINE_WIDTH))));
        sections_answer(call, report);
    }
    answer_add_losses(call, report);
    return STATUS_OK;
}

typedef struct {
    Report *report;
    size_t limit;
    int64_t deadline_ns;
    ResultTable *result;
} Statement;

static bool statement_is_late(void *statement) { return os_now_ns() > ((Statement *)statement)->deadline_ns; }

static void statement_begin(void *context, const ResultColumn *columns, size_t count) {
    Statement *statement = context;
    Arena *arena = statement->report->arena;
    if (statement->result) guard_raise(STATUS_USAGE, "`sql` takes one SELECT; make a call for each");
    statement->result = result_new(arena, columns, count, statement->limit);
    for (size_t i = 0; i < count; i++)
        statement->result->columns[i].name = arena_copy(arena, bytes_of(columns[i].name));
}

static bool statement_row(void *context, const Value *values) {
    enum { MOST_TEXT_BYTES = 20000 }; /* more than an answer shows */
    ResultTable *result = ((Statement *)context)->result;
    if (!result_has_room(result)) return false;
    Value *kept = ARENA_ARRAY(result->arena, Value, result->column_count);
    for (size_t i = 0; i < result->column_count; i++) {
        kept[i] = values[i];
        if (kept[i].kind < VALUE_TEXT) continue;
        kept[i].size = MIN(kept[i].size, MOST_TEXT_BYTES);
        kept[i].text = arena_copy(result->arena, value_bytes(kept[i]));
    }
    result_append(result, kept, result->column_count);
    return true;
}

static void statement_advise(void *statement, const char *advice) {
    report_warn(((Statement *)statement)->report, "note", advice);
}

/* The report is one of `tables`, for its few options and its warnings. */
static Status query_answer(const ToolCall *call, Error *error) {
    enum { USUAL_ROWS = 50, MOST_SECONDS = 60 };
    const char *sql = json_string_value(json_object_get(call->arguments, "sql")), *key;
    json_t *value;
    json_object_foreach(call->arguments, key, value) {
        if (option_choose("", "trace|sql|limit", key, NULL, error) != STATUS_OK)
            return error_set(error, STATUS_USAGE, "there is no argument `%s`; `query` takes trace, sql and limit", key);
    }
    if (!sql) return error_set(error, STATUS_USAGE, "`sql` takes a SELECT, such as `select * from finding`");
    Report *report = report_new(call->arena, &command_tables);
    report->parts = query_needs(call->arena, sql).parts;
    Status status = options_take(call, report, "trace|sql", error);
    if (status != STATUS_OK || (status = inputs_take(call, report, error)) != STATUS_OK ||
        (status = open_trace_take(call, report, error)) != STATUS_OK ||
        (status = report_load(report, error)) != STATUS_OK)
        return status;
    Statement statement = {report, report->shared.limit ? report->shared.limit : USUAL_ROWS,
                           os_now_ns() + (int64_t)MOST_SECONDS * NS_PER_SECOND};
    Query *query = query_new(call->arena, report->loader);
    query_confine(query, statement_is_late, &statement);
    status = query_run(query, sql, &(QuerySink){&statement, statement_begin, statement_row, .advise = statement_advise},
                       error);
    if (status == STATUS_USAGE && statement_is_late(&statement))
        return error_set(error, STATUS_USAGE, "the query was stopped after %d s; narrow it, or join by overlapping()",
                         MOST_SECONDS);
    if (status != STATUS_OK) return status;
    if (!statement.result) return error_set(error, STATUS_USAGE, "`sql` has no SELECT");
    answer_add_tables(call, report, (AnswerTableVec){&(AnswerTable){"rows", NULL, statement.result}, 1});
    answer_add_losses(call, report);
    return STATUS_OK;
}

Status tool_run(const ToolCall *call, Error *error) {
    return (strcmp(call->tool, "query") == 0 ? query_answer : command_answer)(call, error);
}
