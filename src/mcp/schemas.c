#include "mcp/schemas.h"

#include "base/lines.h"
#include "base/pattern.h"
#include "report/commands.h"

static const char *const tool_names[] = {"report",   "why",  "top",    "tree", "source",
                                         "requests", "diff", "tables", "query"};

bool tool_exists(const char *name) {
    for (size_t i = 0; i < COUNT_OF(tool_names); i++)
        if (strcmp(name, tool_names[i]) == 0) return true;
    return false;
}

bool command_is_subject(const Command *command) {
    return command->sections && !tool_exists(command->name) && command != &command_check && !command->writes_baseline;
}

bool option_is_offered(const Command *command, const Option *option) {
    if (!option->help || (option->flags & OPTION_NAMES_FILE)) return false;
    if (option_named(shared_options, option->name) != option) return true;
    return !pattern_matches("format,output,jobs,memory,input-format,symbols,strict", option->name) &&
           (command != &command_tables || pattern_matches("table,limit", option->name));
}

static json_t *choices_of(const char *choices) {
    json_t *list = json_array();
    for (Bytes rest = bytes_of(choices); rest.size > 0;) {
        Bytes choice = bytes_split(&rest, '|');
        json_array_append_new(list, json_stringn((const char *)choice.at, choice.size));
    }
    return list;
}

static json_t *option_describe(Arena *arena, const Option *option) {
    OptionReader *read = option->read;
    if (read == option_read_choice || read == option_read_enum)
        return json_pack("{sssoss}", "type", "string", "enum", choices_of(option->value_name), "description",
                         option->help);
    if (read == option_read_limit)
        return json_pack("{sssiss}", "type", "integer", "minimum", 1, "description",
                         "The most rows in a table (default: a few)");
    const char *type = !option->value_name                                              ? "boolean"
                       : read == option_read_count || read == option_read_number_plus_1 ? "integer"
                       : read == option_read_percent                                    ? "number"
                                                                                        : "string";
    return json_pack("{ssss}", "type", type, "description",
                     strcmp(type, "string") == 0 ? text_format(arena, "%s: %s", option->value_name, option->help)
                                                 : option->help);
}

static json_t *paths_describe(const char *help) {
    return json_pack("{s[{ss}{sss{ss}}]ss}", "anyOf", "type", "string", "type", "array", "items", "type", "string",
                     "description", help);
}

static json_t *table_describe(Arena *arena, const Command *command) {
    Text help = {.arena = arena};
    text_add(&help, "Give only this table, with more rows.");
    EACH_SECTION(section, command) text_addf(&help, " `%s`: %s.", section->name, section->title);
    return json_pack("{ssss}", "type", "string", "description", text_string(&help));
}

static void subjects_describe(Arena *arena, json_t *properties) {
    json_t *names = json_array();
    Text help = {.arena = arena}, options = {.arena = arena};
    text_add(&help, "Give one subject in depth, in place of the whole report.");
    text_add(&options, "The subject's own options, by name. A switch takes true.");
    for (const Command *const *command = report_commands; *command; command++) {
        if (!command_is_subject(*command)) continue;
        json_array_append_new(names, json_string((*command)->name));
        text_addf(&help, " `%s`: %s.", (*command)->name, (*command)->summary);
        const char *before = text_format(arena, " `%s`: ", (*command)->name);
        EACH_OPTION(option, (*command)->options.list) {
            if (!option_is_offered(*command, option)) continue;
            text_addf(&options, "%s%s%s%s", before, option->name, option->value_name ? "=" : "",
                      option->value_name ? option->value_name : "");
            before = ", ";
        }
    }
    json_object_set_new(properties, "subject",
                        json_pack("{sssoss}", "type", "string", "enum", names, "description", text_string(&help)));
    json_object_set_new(properties, "options",
                        json_pack("{ssss}", "type", "object", "description", text_string(&options)));
}

/* Each tool repeats these, so the rarer ones are listed only for `report`. */
static bool shared_option_is_listed(const Command *command, const Option *option) {
    return command == &command_report || (option->flags & OPTION_NARROWS) ||
           pattern_matches("limit,own", option->name) ||
           (command == &command_requests && strcmp(option->name, "interval") == 0);
}

/* `command` is NULL for `query`. */
static json_t *input_describe(Arena *arena, const Command *command) {
    json_t *properties = json_object(), *required = json_array();
    if (command == &command_diff) {
        json_object_set_new(properties, "before", paths_describe("The trace of the earlier run, or those of several"));
        json_object_set_new(properties, "after", paths_describe("The trace of the later run, or those of several"));
        json_array_append_new(required, json_string("before")), json_array_append_new(required, json_string("after"));
    } else {
        json_object_set_new(properties, "trace",
                            paths_describe("The path of a trace file or of a folder; several are loaded as one"));
        if (command != &command_tables) json_array_append_new(required, json_string("trace"));
    }
    if (!command) {
        json_object_set_new(properties, "sql",
                            json_pack("{ssss}", "type", "string", "description", "One SELECT, in SQLite's dialect"));
        json_array_append_new(required, json_string("sql"));
        json_object_set_new(properties, "limit", option_describe(arena, option_named(shared_options, "limit")));
    }
    if (command == &command_report) subjects_describe(arena, properties);
    const Option *const lists[] = {command ? command->options.list : NULL, command ? shared_options : NULL};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        EACH_OPTION(option, lists[i]) {
            if (option_is_offered(command, option) &&
                (lists[i] != shared_options || shared_option_is_listed(command, option)))
                json_object_set_new(properties, option->name, option_describe(arena, option));
        }
    if (command) json_object_set_new(properties, "table", table_describe(arena, command));
    return json_pack("{sssoso}", "type", "object", "properties", properties, "required", required);
}

json_t *tools_describe(Arena *arena) {
    json_t *tools = json_array();
    for (size_t i = 0; i < COUNT_OF(tool_names); i++) {
        const Command *command = report_command_named(tool_names[i]);
        const char *help =
            !command
                ? "SQL that only reads, over the tables of a trace. The tool `tables` lists them. Times are in nanoseconds."
            : command == &command_report
                ? text_format(
                      arena,
                      "%s. Start here. Findings are ranked by the time at stake, and each has the call that digs further.",
                      command->summary)
                : text_format(arena, "%s. %s", command->summary, command->about);
        json_array_append_new(tools, json_pack("{sssssos{sbsb}}", "name", tool_names[i], "description", help,
                                               "inputSchema", input_describe(arena, command), "annotations",
                                               "readOnlyHint", true, "openWorldHint", false));
    }
    return tools;
}
