/* weft(1), in roff. */
#include "cli/commands.h"
#include "manual/manual.h"

/* A macro or "", and then text in which nothing is special. */
static void line_add(Text *text, const char *macro, const char *words) {
    text_addf(text, "%s\\&", macro);
    for (const char *at = words; *at; at++) {
        const char *escape = *at == '\\'   ? "\\e"
                             : *at == '-'  ? "\\-"
                             : *at == '\'' ? "\\(aq"
                             : *at == '"'  ? "\\(dq"
                             : *at == '`'  ? "\\(ga"
                             : *at == '|'  ? "|\\:"
                                           : NULL;
        escape ? text_add(text, escape) : text_add_char(text, *at);
    }
    text_add_char(text, '\n');
}

static void entry_add(Text *text, const char *term, const char *help) {
    line_add(text, ".TP\n.B ", term);
    line_add(text, "", help);
}

static void options_add(Text *text, const Option *list) {
    EACH_OPTION(option, list) {
        if (option->help) entry_add(text, help_option(text->arena, option), option->help);
    }
}

static void command_add(Text *text, const Command *command) {
    Arena *arena = text->arena;
    line_add(text, ".SS ", help_usage(arena, command));
    line_add(text, "", text_format(arena, "%s. %s", command->summary, command->about));
    line_add(text, ".IP\n", command->example);
    Text tables = {.arena = arena};
    for (const Section *section = command->sections; section && section->name; section++)
        text_addf(&tables, "%s%s", tables.size ? ", " : "Tables: ", section->name);
    if (tables.size) line_add(text, ".PP\n", text_string(&tables));
    options_add(text, command->options.list);
    if (command->more_formats)
        entry_add(text, text_format(arena, "--format %s", command->more_formats + 1), "Beside the usual formats");
}

void man_page_write(Text *text) {
    text_add(text,
             ".TH WEFT 1 \"\" \"weft " WEFT_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
             ".SH NAME\nweft \\- find where the time went in a performance trace\n"
             ".SH SYNOPSIS\n.B weft\n.I COMMAND TRACE...\n.RI [ options ]\n"
             ".SH DESCRIPTION\nStart with\n.BR \"weft report\" ,\nwhich says what matters most and where to dig.\n");
    line_add(text, ".PP\n", help_traces(text->arena));
    text_add(text, ".SH OPTIONS\nEvery command takes these, and \\-\\-table if it lists tables.\n");
    options_add(text, shared_options);
    options_add(text, help_options);
    entry_add(text, "PATTERN", HELP_PATTERN);
    text_add(text, ".SH COMMANDS\n");
    for (const Command *const *command = all_commands; *command; command++) command_add(text, *command);
    line_add(text, ".SH EXIT STATUS\n", HELP_STATUSES);
    text_add(text, ".SH ENVIRONMENT\n");
    entry_add(text, "TMPDIR", "Where unpacked input goes, and tables that do not fit in memory");
    entry_add(text, "NO_COLOR", "Turns colour off");
    entry_add(text, "MTGPROFILER_DATADIR",
              "Where a game engine writes its captures: the default folder of `weft watch`");
    line_add(text, ".SH SEE ALSO\n", "`weft tables` for SQL, and the guides in share/doc/weft.");
}
