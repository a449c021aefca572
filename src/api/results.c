/* The library's results, of commands and of SQL. */
#include "api/handle.h"
#include "api/rows.h"
#include "base/pattern.h"
#include "base/spelling.h"
#include "report/commands.h"
#include "report/render/render.h"

struct weft_result {
    SharedArena *shared;
    const char *headline, *text;
    weft_verdict verdict;
    VEC(Warning) warnings;
    VEC(weft_rows *) tables;
};

/* One call that makes a result. */
typedef struct {
    const char *text; /* the command or the SQL */
    const weft_option *options;
    size_t option_count;
    weft_result **made;
    weft_result *result;
    void **unfinished; /* frees the result if the call fails */
    Report *report;
} ResultCall;

static void unfinished_free(void *arena) { arena_free(arena); }

static Status result_begin(weft_trace *trace, ResultCall *call) {
    if (!call->text || !call->made || (!call->options && call->option_count > 0))
        return error_set(&trace->error, STATUS_USAGE,
                         "the command or the SQL, its options or the place for the result is NULL");
    call->unfinished = arena_defer(trace->scratch, unfinished_free);
    Arena *arena = *call->unfinished = arena_new(NULL);
    call->result = ARENA_NEW(arena, weft_result);
    call->result->shared = shared_arena_of(arena);
    return STATUS_OK;
}

static const char *text_keep(const weft_result *result, const char *text) {
    Text valid = {.arena = result->shared->arena};
    if (text) text_add_utf8(&valid, bytes_of(text));
    return text ? text_string(&valid) : NULL;
}

static Status result_end(const ResultCall *call) {
    weft_result *result = call->result;
    VEC_EACH(const Warning, warning, call->report->warnings) {
        Warning kept = {warning->kind, text_keep(result, warning->text)};
        *VEC_ADD(result->shared->arena, &result->warnings) = kept;
    }
    *call->unfinished = NULL;
    *call->made = result;
    return STATUS_OK;
}

static void table_begin(void *context, const char *name, const ResultColumn *columns, size_t count) {
    weft_result *result = context;
    weft_rows *rows = rows_new(result->shared, name, columns, count);
    *VEC_ADD(result->shared->arena, &result->tables) = rows;
}

static weft_rows *last_table(const weft_result *result) { return result->tables.at[result->tables.count - 1]; }

static void table_row(void *result, const Value *values) { rows_add(last_table(result), values); }

static void table_end(void *result, size_t omitted_rows) {
    last_table(result)->omitted = omitted_rows;
    rows_finish(last_table(result));
}

const char *weft_command_name(size_t index) {
    const Command *const *command = report_commands;
    for (; *command && index > 0; index--) command++;
    return *command ? (*command)->name : NULL;
}

static Status fail_no_command(const char *name, Error *error) {
    Spelling spelling = spelling_new(name);
    for (const Command *const *command = report_commands; *command; command++)
        spelling_offer(&spelling, (*command)->name);
    return spelling.best
               ? error_set(error, STATUS_USAGE, "there is no command '%s'; did you mean '%s'?", name, spelling.best)
               : error_set(error, STATUS_USAGE, "there is no command '%s' that gives a result", name);
}

static Status options_take(weft_trace *trace, const ResultCall *call) {
    Report *report = call->report;
    NamedOptionVec options = {0};
    for (const weft_option *option = call->options; call->option_count > options.count; option++) {
        if (!option->name) return error_set(&trace->error, STATUS_USAGE, "an option needs a name");
        if (pattern_matches("memory,input-format", option->name) && !report->command->loads_itself)
            return error_set(&trace->error, STATUS_USAGE, "--%s is an option for loading the trace", option->name);
        if (strcmp(option->name, "output") == 0 && !report->command->writes_baseline)
            return error_set(&trace->error, STATUS_USAGE,
                             "only `baseline` takes --output here; --format gives a result's text");
        *VEC_ADD(report->arena, &options) = (NamedOption){option->name, option->value};
    }
    named_options_complete(report->arena, &options, trace->options);
    Status status = report_set_options(report, options, &trace->error);
    const char *format = report->shared.format_name;
    return status == STATUS_OK ? report_set_format(report, format ? format : "json", &trace->error) : status;
}

static Status inputs_take(weft_trace *trace, Report *report) {
    const Command *command = report->command;
    LoadRequest *load = &report->shared.load;
    if (trace->paths.count == 0 && !command->trace_optional)
        return error_set(&trace->error, STATUS_USAGE, "add a path or some memory first");
    if (trace->paths.count > 0 && !trace->kept && !command->loads_itself)
        return error_set(&trace->error, STATUS_USAGE, "call weft_load() first");
    load->paths = trace->request.paths, load->path_count = trace->request.path_count, load->held = trace->request.held;
    load->takes_snapshots = trace->request.takes_snapshots;
    load->read.progress = trace->request.read.progress;
    report->kept = trace->kept;
    if (!trace->kept) budget_set(arena_budget(trace->arena), request_memory_bytes(load));
    return STATUS_OK;
}

static Status command_run(weft_trace *trace, void *argument) {
    ResultCall *call = argument;
    Error *error = &trace->error;
    Status status = result_begin(trace, call);
    if (status != STATUS_OK) return status;
    const Command *command = report_command_named(call->text);
    if (!command) return fail_no_command(call->text, error);
    Report *report = call->report = report_new(trace->scratch, command);
    if ((status = options_take(trace, call)) != STATUS_OK || (status = inputs_take(trace, report)) != STATUS_OK ||
        (status = report_run(report, error)) != STATUS_OK)
        return status;
    weft_result *result = call->result;
    const TableSink sink = {result, table_begin, table_row, table_end};
    TableWriter *writer = table_writer_new(output_new(trace->scratch, NULL), report->shared.format);
    if (!report->shared.format_name) writer->sink = &sink;
    if ((status = render_report(report, writer, error)) != STATUS_OK) return status;
    table_writer_finish(writer);
    if (!writer->sink) result->text = text_keep(result, text_string(&writer->out->text));
    result->headline = text_keep(result, report_sentence(report));
    result->verdict = report->verdict.status == STATUS_OK       ? WEFT_PASSED
                      : report->verdict.status == STATUS_FAILED ? WEFT_FAILED
                                                                : WEFT_NOT_JUDGED;
    return result_end(call);
}

weft_status weft_run(weft_trace *trace, const char *command, const weft_option *options, size_t option_count,
                     weft_result **result) {
    if (result) *result = NULL;
    return handle_call(trace, AT_ANY_TIME, command_run, &(ResultCall){command, options, option_count, result});
}

static void statement_begin(void *context, const ResultColumn *columns, size_t count) {
    const ResultCall *call = context;
    size_t number = call->result->tables.count + 1;
    table_begin(call->result, number == 1 ? "rows" : text_format(call->report->arena, "rows_%zu", number), columns,
                count);
}

static bool statement_row(void *call, const Value *values) {
    return table_row(((ResultCall *)call)->result, values), true;
}

static void statement_end(void *call) { table_end(((ResultCall *)call)->result, 0); }

static void statement_advise(void *call, const char *advice) {
    report_warn(((ResultCall *)call)->report, "note", advice);
}

/* The report is only for the warnings. */
static Status sql_select(weft_trace *trace, void *argument) {
    ResultCall *call = argument;
    Status status = result_begin(trace, call);
    if (status != STATUS_OK) return status;
    Report *report = call->report = report_new(trace->scratch, &command_tables);
    if (!trace->query) trace->query = query_new(trace->arena, trace->loader);
    PlainSelect select;
    if ((status = query_plain_select(trace->query, trace->scratch, call->text, &select, &trace->error)) != STATUS_OK)
        return status;
    if (select.table) {
        weft_rows *rows = rows_of_table(call->result->shared, trace->scratch, "rows", trace->loader->trace, select);
        *VEC_ADD(rows->shared->arena, &call->result->tables) = rows;
    } else {
        status = query_run(trace->query, call->text,
                           &(QuerySink){call, statement_begin, statement_row, statement_end, statement_advise},
                           &trace->error);
        if (status != STATUS_OK) return status;
    }
    report_use_trace(report, trace->loader->trace);
    report->parts = trace->loader->trace->built;
    report_warn_of_health(report);
    return result_end(call);
}

weft_status weft_select(weft_trace *trace, const char *sql, weft_result **result) {
    if (result) *result = NULL;
    return handle_call(trace, AFTER_LOAD, sql_select, &(ResultCall){sql, .made = result});
}

void weft_result_free(weft_result *result) {
    if (result) shared_arena_release(result->shared);
}

const char *weft_result_headline(const weft_result *result) { return result ? result->headline : NULL; }

const char *weft_result_text(const weft_result *result) { return result ? result->text : NULL; }

weft_verdict weft_result_verdict(const weft_result *result) { return result ? result->verdict : WEFT_NOT_JUDGED; }

const char *weft_result_warning(const weft_result *result, size_t index, bool *is_note) {
    if (!result || index >= result->warnings.count) return NULL;
    const Warning *warning = &result->warnings.at[index];
    if (is_note) *is_note = !warning->kind || strcmp(warning->kind, "warning") != 0;
    return warning->text;
}

const weft_rows *weft_result_table(const weft_result *result, size_t index) {
    return result && index < result->tables.count ? result->tables.at[index] : NULL;
}

const weft_rows *weft_result_find(const weft_result *result, const char *name) {
    for (size_t i = 0; result && name && i < result->tables.count; i++)
        if (strcmp(result->tables.at[i]->name, name) == 0) return result->tables.at[i];
    return NULL;
}
