#include "cli/help.h"

#include "cli/commands.h"

enum { COMMAND_WIDTH = 14, OPTION_WIDTH = 26 };

const char *help_traces(Arena *arena) {
    return text_format(arena,
                       "A TRACE is a file, a folder, a compressed file, an archive or - for standard "
                       "input. Its format is found from its content: %s. Several load as one.",
                       format_names(arena));
}

const char *help_usage(Arena *arena, const Command *command) {
    return text_format(arena, "weft %s %s%s", command->name,
                       command->operands         ? command->operands
                       : command->trace_optional ? "[TRACE...]"
                                                 : "TRACE...",
                       command->takes_program ? "" : " [options]");
}

const char *help_option(Arena *arena, const Option *option) {
    Text term = {.arena = arena};
    if (option->short_name) text_addf(&term, "-%c, ", option->short_name);
    text_addf(&term, "--%s%s%s", option->name, option->value_name ? " " : "",
              option->value_name ? option->value_name : "");
    return text_string(&term);
}

bool help_lists_option(const Command *command, const Option *option) {
    if (strcmp(option->name, "table") == 0) return command->sections;
    return !option_named(command->options.list, "to") || !pattern_matches("limit,interval", option->name);
}

static void show_entry(Output *out, size_t width, const char *term, const char *help) {
    size_t used = 2 + strlen(term);
    output_pad(out, 2);
    output_add(out, STYLE_ACCENT, term);
    if (used + 2 > width) output_line(out, STYLE_PLAIN, ""), used = 0;
    output_pad(out, width - used);
    output_paragraph(out, STYLE_PLAIN, width, help);
}

/* `command` may be NULL. */
static void show_options(Output *out, const Command *command, const Option *list) {
    bool has_pattern = false;
    EACH_OPTION(option, list) {
        if (!option->help || (command && !help_lists_option(command, option))) continue;
        show_entry(out, OPTION_WIDTH, help_option(out->arena, option), option->help);
        has_pattern |= option->value_name && strcmp(option->value_name, "PATTERN") == 0;
    }
    if (has_pattern) show_entry(out, OPTION_WIDTH, "PATTERN", HELP_PATTERN);
}

static void show_shared_options(Output *out, const char *title, const Command *command) {
    output_title(out, title);
    show_options(out, command, shared_options);
    show_options(out, command, help_options);
}

static void show_overview(Output *out) {
    output_line(out, STYLE_PLAIN, "Weft answers \"where did the time go?\" for a performance trace.");
    output_title(out, "Usage");
    output_line(out, STYLE_PLAIN, "  weft COMMAND TRACE... [options]");
    output_pad(out, 2);
    output_paragraph(out, STYLE_PLAIN, 2, help_traces(out->arena));
    output_title(out, "Commands");
    for (const Command *const *command = all_commands; *command; command++)
        show_entry(out, COMMAND_WIDTH, (*command)->name, (*command)->summary);
    show_shared_options(out, "Options", NULL);
    output_title(out, "Exit status");
    output_line(out, STYLE_PLAIN, "  " HELP_STATUSES);
    output_title(out, "Example");
    output_line(out, STYLE_PLAIN, "  weft report app.nettrace");
    output_line(out, STYLE_PLAIN, "  weft gc --help");
}

void help_show(Output *out, const Command *command) {
    if (!command) {
        show_overview(out);
        return;
    }
    output_paragraph(out, STYLE_PLAIN, 0, text_format(out->arena, "%s. %s", command->summary, command->about));
    output_title(out, "Usage");
    output_line(out, STYLE_PLAIN, text_format(out->arena, "  %s", help_usage(out->arena, command)));
    output_title(out, "Example");
    output_line(out, STYLE_PLAIN, text_format(out->arena, "  %s", command->example));
    if (command->sections) output_title(out, "Tables, for --table and in JSON");
    const char *mark = " (the table of CSV)";
    EACH_SECTION(section, command) {
        show_entry(out, OPTION_WIDTH, section->name,
                   text_format(out->arena, "%s%s", section->title, section->flags & MAIN_TABLE ? mark : ""));
        if (section->flags & MAIN_TABLE) mark = " (else the table of CSV)";
    }
    if (command->options.list) output_title(out, "Options");
    show_options(out, command, command->options.list);
    if (command->more_formats)
        show_entry(out, OPTION_WIDTH, text_format(out->arena, "--format %s", command->more_formats + 1),
                   "Beside the usual formats");
    show_shared_options(out, "Shared options", command);
}
