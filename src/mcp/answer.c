#include "mcp/answer.h"

#include <stdlib.h>

#include "analysis/value_text.h"
#include "base/pattern.h"
#include "mcp/schemas.h"
#include "report/about.h"
#include "report/commands.h"
#include "report/digest.h"
#include "report/missing_names.h"

enum { USUAL_BYTES = 5000, MOST_BYTES = 60000, USUAL_TEXT_WIDTH = 300, MOST_TEXT_WIDTH = 4000 };

static bool wants_much(const Report *report) { return report->shared.table || report->shared.limit; }

static json_t *member_take(json_t *object, const char *key, json_t *(*make)(void)) {
    if (!json_object_get(object, key)) json_object_set_new(object, key, make());
    return json_object_get(object, key);
}

/* An integer that a double cannot hold becomes a string. Only SQL's reals keep all of their digits. */
static json_t *value_json(const ToolCall *call, Value value, size_t width) {
    const int64_t most_exact = 1LL << 53;
    Text text = {.arena = call->arena};
    if (value.kind == VALUE_NULL || (value.kind == VALUE_REAL && isnan(value.real))) return json_null();
    if (value.kind == VALUE_REAL && isinf(value.real)) return json_string(value.real > 0 ? "Infinity" : "-Infinity");
    if (value.kind == VALUE_REAL)
        return json_real(
            strcmp(call->tool, "query") == 0
                ? value.real
                : strtod(text_format(call->arena, fabs(value.real) < 1000 ? "%.4g" : "%.0f", value.real), NULL));
    if (value.kind == VALUE_INT && value.integer >= -most_exact && value.integer <= most_exact)
        return json_integer(value.integer);
    if (value.kind < VALUE_TEXT) return value_write_number(&text, value), json_string(text_string(&text));
    Bytes shown = text_prefix(value_bytes(value), width);
    shown.size = MIN(shown.size, 4 * width); /* of characters that have no width */
    text_add_utf8(&text, shown);
    if (shown.size < value.size) text_add(&text, "…");
    return json_stringn(text_string(&text), text.size);
}

/* A column that is all NULL is left out, unless SQL asked for it. */
static json_t *table_json(const ToolCall *call, const ResultTable *result, size_t row_count, size_t width) {
    json_t *columns = json_array(), *rows = json_array(), *units = json_object();
    for (size_t row = 0; row < row_count; row++) json_array_append_new(rows, json_array());
    for (size_t i = 0; i < result->column_count; i++) {
        const ResultColumn *column = &result->columns[i];
        bool has_any = strcmp(call->tool, "query") == 0;
        for (size_t row = 0; row < row_count; row++) has_any |= result_row(result, row)[i].kind != VALUE_NULL;
        if (!has_any) continue;
        json_array_append_new(columns, json_of_text(call->arena, column->name));
        for (size_t row = 0; row < row_count; row++)
            json_array_append_new(json_array_get(rows, row), value_json(call, result_row(result, row)[i], width));
        if ((column->unit == UNIT_DUR && !text_ends_with(column->name, "dur")) ||
            (column->unit == UNIT_BYTES && !text_ends_with(column->name, "bytes")))
            json_object_set_new(units, column->name, json_string(unit_name(column->unit)));
    }
    if (json_object_size(units) == 0) json_decref(units), units = NULL;
    return json_pack("{soso*so}", "columns", columns, "units", units, "rows", rows);
}

static json_t *call_json(const char *tool, json_t *arguments) {
    return json_pack("{ssso}", "tool", tool, "arguments", arguments);
}

static void left_out_add(const ToolCall *call, const char *table, size_t shown, size_t total, bool is_full) {
    enum { FACTOR = 5, LEAST_ROWS = 50 };
    bool is_query = strcmp(call->tool, "query") == 0;
    json_t *entry = json_pack("{sssI}", "table", table, "rows_shown", (json_int_t)shown);
    if (!is_query) json_object_set_new(entry, "rows_in_all", json_integer((json_int_t)total));
    if (is_full) {
        json_object_set_new(
            entry, "advice",
            json_string("No more fit in one answer. Narrow the call, or use `query` with LIMIT and OFFSET."));
    } else {
        json_t *more = json_pack(
            "{sI}", "limit",
            (json_int_t)(is_query ? MAX(shown * FACTOR, LEAST_ROWS) : MIN(total, MAX(shown * FACTOR, LEAST_ROWS))));
        if (!is_query) json_object_set_new(more, "table", json_string(table));
        json_object_set_new(entry, "call_again_with", more);
    }
    json_array_append_new(member_take(call->answer, "left_out", json_array), entry);
}

void answer_add_tables(const ToolCall *call, const Report *report, AnswerTableVec tables) {
    bool is_large = wants_much(report);
    size_t most_rows = 0;
    VEC_EACH(const AnswerTable, table, tables) most_rows = MAX(most_rows, table->result->row_count);
    for (size_t width = is_large ? MOST_TEXT_WIDTH : USUAL_TEXT_WIDTH;;) {
        json_t *all = json_object();
        json_object_set_new(call->answer, "tables", all);
        VEC_EACH(const AnswerTable, table, tables)
            json_object_set_new(all, table->name,
                                table_json(call, table->result, MIN(table->result->row_count, most_rows), width));
        size_t size = json_dumpb(all, NULL, 0, JSON_COMPACT | JSON_REAL_PRECISION(15)),
               room = is_large ? MOST_BYTES : USUAL_BYTES;
        if (size <= room || (most_rows <= 1 && width <= USUAL_TEXT_WIDTH)) break;
        if (most_rows <= 1) width = USUAL_TEXT_WIDTH;
        most_rows = MAX(MIN(most_rows - 1, most_rows * room / size), 1);
    }
    VEC_EACH(const AnswerTable, table, tables) {
        const ResultTable *result = table->result;
        size_t shown = MIN(result->row_count, most_rows), total = result->row_count + result->omitted;
        if (shown < total)
            left_out_add(call, table->name, shown, total, is_large && tables.count == 1 && shown < result->row_count);
    }
}

void answer_add_others(const ToolCall *call, const Report *report, AnswerTableVec shown) {
    EACH_SECTION(section, report->command) {
        bool is_shown = section->applies && !section->applies(report);
        VEC_EACH(const AnswerTable, table, shown) is_shown |= strcmp(table->name, section->name) == 0;
        if (!is_shown)
            json_object_set_new(member_take(call->answer, "other_tables", json_object), section->name,
                                json_string(section->title));
    }
}

/* Many files may have the same loss, so each kind is told once. */
void answer_add_losses(const ToolCall *call, const Report *report) {
    enum { MESSAGE_WIDTH = 600, MOST_WARNINGS = 8 };
    const Trace *trace = report->context.trace;
    const HealthTable *health = &trace->health;
    json_t *losses = member_take(call->answer, "losses", json_array);
    if (trace->trace_bounds.table.count > 0)
        json_object_set_new(call->answer, "start_ts", value_json(call, value_int(trace->trace_bounds.start_ts[0]), 0));
    Map places = {call->arena};
    IndexVec rows = health_in_scope(&report->context);
    VEC_EACH(const uint32_t, row, rows) {
        if (health->severity[*row] == SEVERITY_INFO && !about_tells(trace, *row)) continue;
        uint32_t *place = map_at(&places, 0, health->name[*row]);
        if (*place == NONE) {
            *place = (uint32_t)json_array_size(losses);
            json_array_append_new(
                losses,
                json_pack("{sososiso}", "name", value_json(call, CELL(trace, health, name, *row), MESSAGE_WIDTH),
                          "severity", value_json(call, CELL(trace, health, severity, *row), MESSAGE_WIDTH), "count", 0,
                          "message", value_json(call, CELL(trace, health, message, *row), MESSAGE_WIDTH)));
        }
        json_t *count = json_object_get(json_array_get(losses, *place), "count");
        json_integer_set(count, json_integer_value(count) + int_or(health->count[*row], 0));
    }
    for (size_t i = 0; i < MIN(report->warnings.count, MOST_WARNINGS); i++) {
        const Warning *warning = &report->warnings.at[i];
        bool is_of_inputs = trace->source.table.count == 0;
        if (is_of_inputs && warning->kind && strcmp(warning->kind, "warning") == 0)
            json_array_append_new(
                losses, json_pack("{so}", "message", value_json(call, value_text(warning->text), MESSAGE_WIDTH)));
        else if (!warning->kind || strcmp(warning->kind, "warning") != 0)
            json_array_append_new(member_take(call->answer, "notes", json_array),
                                  value_json(call, value_text(warning->text), MESSAGE_WIDTH));
    }
    const char *missing = (trace->built & PART(SAMPLES)) && (parts_closure(report->parts) & PART(SAMPLES))
                              ? missing_names_line(&report->context, NULL)
                              : NULL;
    if (missing)
        json_array_append_new(losses, json_pack("{ssso}", "name", "missing_names", "message",
                                                value_json(call, value_text(missing), MESSAGE_WIDTH)));
}

static json_t *option_json(const ToolCall *call, const Option *option, const char *word) {
    if (!word) return option->value_name ? json_string("") : json_true();
    if (option->read == option_read_count || option->read == option_read_number_plus_1 ||
        option->read == option_read_limit)
        return json_integer(strtoll(word, NULL, 10));
    return option->read == option_read_percent ? json_real(strtod(word, NULL)) : json_of_text(call->arena, word);
}

/* The same as the finding's command line. NULL if it has none. */
static json_t *drilldown_json(const ToolCall *call, const Trace *trace, uint32_t finding) {
    const Command *command = report_command_named(trace_text(trace, trace->finding.command_name[finding]));
    if (!command || !(tool_exists(command->name) || command_is_subject(command))) return NULL;
    bool is_subject = command_is_subject(command);
    json_t *arguments = json_pack("{sO}", "trace", json_object_get(call->arguments, "trace"));
    if (is_subject) json_object_set_new(arguments, "subject", json_string(command->name));
    const FindingOptionTable *options = &trace->finding_option;
    for (uint32_t row = trace->finding.first_option[finding]; row < trace->finding.end_option[finding]; row++) {
        const Option *option = command_option(command, trace_text(trace, options->name[row]));
        if (!option || !option_is_offered(command, option)) continue;
        bool is_own = option != option_named(shared_options, option->name);
        json_object_set_new(is_subject && is_own ? member_take(arguments, "options", json_object) : arguments,
                            option->name, option_json(call, option, trace_str(trace, options->value[row]).text));
    }
    return call_json(is_subject ? "report" : command->name, arguments);
}

/* The call that shows the culprit's lines, weighed by what the finding is about. */
static json_t *source_json(const ToolCall *call, const Trace *trace, uint32_t row) {
    const char *cause = CELL(trace, finding, cause, row).text,
               *culprit = trace_text(trace, trace->finding.culprit[row]);
    if (trace->finding.line[row] == NONE || !cause) return NULL;
    json_t *arguments = json_pack("{sOso}", "trace", json_object_get(call->arguments, "trace"), "function",
                                  json_of_text(call->arena, culprit));
    if (pattern_matches("lock,sleep,io,wait,starvation", cause))
        json_object_set_new(arguments, "weight", json_string("wall"));
    const FindingOptionTable *options = &trace->finding_option;
    for (uint32_t i = trace->finding.first_option[row]; i < trace->finding.end_option[row]; i++)
        if (pattern_matches("process,route,function,module,weight,event", trace_text(trace, options->name[i])))
            json_object_set_new(arguments, trace_text(trace, options->name[i]),
                                json_of_text(call->arena, trace_text(trace, options->value[i])));
    return call_json("source", arguments);
}

static json_t *finding_json(const ToolCall *call, const Trace *trace, uint32_t row) {
    enum { WIDTH = 600 };
    static const char *const columns[] = {"severity", "cause",     "culprit", "file",  "line",
                                          "share",    "stake_dur", "message", "advice"};
    json_t *finding = json_object();
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        Value value = trace_cell_named(trace, TABLE_FINDING, columns[i], row);
        if (value.kind != VALUE_NULL) json_object_set_new(finding, columns[i], value_json(call, value, WIDTH));
    }
    json_t *next = drilldown_json(call, trace, row);
    if (next) json_object_set_new(finding, "next", next);
    if (row == 0 && (next = source_json(call, trace, row))) json_object_set_new(finding, "lines", next);
    return finding;
}

void answer_add_digest(const ToolCall *call, const Report *report) {
    enum { USUAL_FINDINGS = 4, MOST_FINDINGS = 40 };
    const AnalysisContext *context = &report->context;
    const Trace *trace = context->trace;
    Digest digest = digest_new(context, report_option_word(report, "event"), 1, 0);
    json_object_set_new(call->answer, "about", value_json(call, value_text(about_sentence(context)), USUAL_TEXT_WIDTH));
    json_t *findings = member_take(call->answer, "findings", json_array);
    size_t total = trace->finding.table.count,
           shown = MIN(total, report->shared.limit ? MIN(report->shared.limit, MOST_FINDINGS) : USUAL_FINDINGS);
    for (uint32_t row = 0; row < shown; row++) json_array_append_new(findings, finding_json(call, trace, row));
    if (shown < total) left_out_add(call, "findings", shown, total, false);
    if (digest.verdict) json_object_set_new(call->answer, "verdict", json_of_text(call->arena, digest.verdict));
    if (digest.why)
        json_object_set_new(call->answer, "why", value_json(call, value_text(digest.why), USUAL_TEXT_WIDTH));
    VEC_EACH(const DigestSubject, subject, digest.subjects)
        json_object_set_new(member_take(call->answer, "subjects", json_object), subject->command->name,
                            value_json(call, value_text(subject->brief.headline), USUAL_TEXT_WIDTH));
}
