#include "cli/help.h"

#include "cli/sections.h"

enum { COMMAND_WIDTH = 14, OPTION_WIDTH = 26 };

const char *help_traces(Arena *arena) {
    return text_format(arena,
                       "A TRACE is a file, a folder, an archive (gzip, zstd, zip, tar) or - for standard "
                       "input. Its format is found from its content: %s. Several load as one.",
                       format_names(arena));
}

const char *help_usage(Arena *arena, const Command *command) {
    return text_format(arena, "weft %s %s%s", command->name,
                       command->operands         ? command->operands
                       : command->trace_optional ? "[TRACE...]"
                                                 : "TRACE...",
                       command->takes_command ? "" : " [options]");
}

const char *help_option(Arena *arena, const OptionDecl *decl) {
    Text term = {.arena = arena};
    if (decl->short_name) text_addf(&term, "-%c, ", decl->short_name);
    text_addf(&term, "--%s%s%s", decl->name, decl->value_name ? " " : "", decl->value_name ? decl->value_name : "");
    return text_string(&term);
}

OptionSet help_shared_options(const Command *command) {
    return SHARED_OPTIONS & ~(command->sections ? 0 : OPTION_BIT(TABLE)) &
           ~(command->options & OPTION_BIT(TO) ? OPTION_BIT(LIMIT) | OPTION_BIT(INTERVAL) : 0);
}

static void show_entry(Output *out, size_t width, const char *term, const char *help) {
    size_t used = 2 + strlen(term);
    output_pad(out, 2);
    output_add(out, STYLE_ACCENT, term);
    if (used + 2 > width) output_line(out, STYLE_PLAIN, ""), used = 0;
    output_pad(out, width - used);
    output_paragraph(out, STYLE_PLAIN, width, help);
}

static void show_heading(Output *out, const char *heading) {
    output_line(out, STYLE_PLAIN, "");
    output_line(out, STYLE_STRONG, heading);
}

static void show_options(Output *out, const char *heading, const Command *command, OptionSet set) {
    bool has_pattern = false;
    if (set) show_heading(out, heading);
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        OptionDecl decl = command_option(command, id);
        if (!(set >> id & 1)) continue;
        show_entry(out, OPTION_WIDTH, help_option(out->arena, &decl), decl.help);
        has_pattern |= decl.value_name && strcmp(decl.value_name, "PATTERN") == 0;
    }
    if (has_pattern) show_entry(out, OPTION_WIDTH, "PATTERN", HELP_PATTERN);
}

static void show_overview(Output *out) {
    output_line(out, STYLE_PLAIN, "Weft answers \"where did the time go?\" for a performance trace.");
    show_heading(out, "Usage");
    output_line(out, STYLE_PLAIN, "  weft COMMAND TRACE... [options]");
    output_pad(out, 2);
    output_paragraph(out, STYLE_PLAIN, 2, help_traces(out->arena));
    show_heading(out, "Commands");
    for (const Command *const *command = commands; *command; command++)
        show_entry(out, COMMAND_WIDTH, (*command)->name, (*command)->summary);
    show_options(out, "Options", NULL, SHARED_OPTIONS);
    show_heading(out, "Exit status");
    output_line(out, STYLE_PLAIN, "  " HELP_STATUSES);
    show_heading(out, "Example");
    output_line(out, STYLE_PLAIN, "  weft report app.nettrace");
    output_line(out, STYLE_PLAIN, "  weft gc --help");
}

void help_show(Output *out, const Command *command) {
    if (!command) {
        show_overview(out);
        return;
    }
    output_paragraph(out, STYLE_PLAIN, 0, text_format(out->arena, "%s. %s", command->summary, command->about));
    show_heading(out, "Usage");
    output_line(out, STYLE_PLAIN, text_format(out->arena, "  %s", help_usage(out->arena, command)));
    show_heading(out, "Example");
    output_line(out, STYLE_PLAIN, text_format(out->arena, "  %s", command->example));
    if (command->sections) show_heading(out, "Tables, for --table and in JSON");
    const char *mark = " (the table of CSV)";
    for (const Section *section = command->sections; section && section->name; section++) {
        show_entry(out, OPTION_WIDTH, section->name,
                   text_format(out->arena, "%s%s", section->title, section->flags & MAIN_TABLE ? mark : ""));
        if (section->flags & MAIN_TABLE) mark = " (else the table of CSV)";
    }
    show_options(out, "Options", command, command->options);
    if (command->more_formats)
        show_entry(out, OPTION_WIDTH, text_format(out->arena, "--format %s", command->more_formats + 1),
                   "Beside the usual formats");
    show_options(out, "Shared options", command, help_shared_options(command));
}
