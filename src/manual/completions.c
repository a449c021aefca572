/* Completions for bash, zsh, fish and PowerShell. */
#include "cli/commands.h"
#include "manual/manual.h"

#define EACH_COMMAND(command) for (const Command *const *each = all_commands, *command; (command = *each); each++)

static OptionVec options_of(Arena *arena, const Command *command) {
    OptionVec offered = arguments_offered(arena, command), listed = {0};
    for (size_t i = 0; i < offered.count; i++)
        if (help_lists_option(command, offered.at[i])) *VEC_ADD(arena, &listed) = offered.at[i];
    return listed;
}

/* What an option's value can be: words with spaces between, a file, a folder, or else anything. */
typedef struct {
    const char *words;
    bool is_file, is_folder;
} Values;

static Values values_of(Arena *arena, const Command *command, const Option *option) {
    const char *name = option->value_name;
    if (!name) return (Values){0};
    Text words = {.arena = arena};
    if (strchr(name, '|') && name[strspn(name, "abcdefghijklmnopqrstuvwxyz|")] == '\0') text_addf(&words, "|%s", name);
    if (strcmp(option->name, "format") == 0 && command->more_formats) text_add(&words, command->more_formats);
    for (size_t i = 0; strcmp(option->name, "input-format") == 0 && i < format_count; i++)
        text_addf(&words, "|%s", formats[i].name);
    for (const Section *section = command->sections; strcmp(option->name, "table") == 0 && section->name; section++)
        text_addf(&words, "|%s", section->name);
    for (size_t i = 0; i < words.size; i++)
        if (words.at[i] == '|') words.at[i] = ' ';
    return (Values){words.size ? text_string(&words) + 1 : NULL,
                    strcmp(name, "FILE") == 0 || strcmp(name, "TRACE") == 0, strcmp(name, "DIR") == 0};
}

/* For between single quotes, with a backslash before each of `special`. */
static const char *quoted(Arena *arena, const char *words, const char *special) {
    Text text = {.arena = arena};
    for (const char *at = words; *at; at++)
        text_addf(&text, *at == '\'' ? "'\\%c'" : strchr(special, *at) ? "\\%c" : "%c", *at);
    return text_string(&text);
}

static void bash_command_add(Text *text, const Command *command) {
    OptionVec options = options_of(text->arena, command);
    text_addf(text, "    %s)\n        options='", command->name);
    for (size_t i = 0; i < options.count; i++) text_addf(text, " --%s", options.at[i]->name);
    text_add(text, "'\n        case $before in\n");
    for (size_t i = 0; i < options.count; i++) {
        const Option *option = options.at[i];
        Values values = values_of(text->arena, command, option);
        if (!option->value_name || values.is_file) continue;
        text_addf(text, "        --%s", option->name);
        if (option->short_name) text_addf(text, " | -%c", option->short_name);
        text_addf(text, ") offer=(%s -W '%s') ;;\n", values.is_folder ? "-d" : "", values.words ? values.words : "");
    }
    text_add(text, "        esac ;;\n");
}

void bash_write(Text *text) {
    text_add(text, "# shellcheck shell=bash\n_weft() {\n"
                   "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} options='' offer=()\n"
                   "    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
                   "    [[ $word != = ]] || word=\n"
                   "    case ${COMP_WORDS[1]} in\n");
    EACH_COMMAND(command) bash_command_add(text, command);
    text_add(
        text,
        "    esac\n    if [[ $COMP_CWORD == 1 || $before == help ]]; then\n        offer=(-W 'help --help --version");
    EACH_COMMAND(command) text_addf(text, " %s", command->name);
    text_add(text,
             "')\n    elif [[ ${#offer[@]} == 0 && $word == -* ]]; then\n        offer=(-W \"$options\")\n    fi\n"
             "    COMPREPLY=()\n"
             "    [[ ${#offer[@]} != 0 ]] || return 0\n"
             "    compopt +o default 2>/dev/null\n"
             "    [[ ${offer[0]} != -d ]] || compopt -o filenames 2>/dev/null\n"
             "    mapfile -t COMPREPLY < <(compgen \"${offer[@]}\" -- \"$word\")\n"
             "}\ncomplete -o default -F _weft weft\n");
}

static void zsh_command_add(Text *text, const Command *command) {
    OptionVec options = options_of(text->arena, command);
    Arena *arena = text->arena;
    text_addf(text, "%s)\n    _arguments -S", command->name);
    for (size_t i = 0; i < options.count; i++) {
        const Option *option = options.at[i];
        Values values = values_of(arena, command, option);
        Text rest = {.arena = arena};
        text_addf(&rest, "[%s]", quoted(arena, option->help, "[]\\"));
        if (option->value_name)
            text_addf(&rest, ":%s:%s", quoted(arena, option->value_name, ":"),
                      values.words       ? text_format(arena, "(%s)", values.words)
                      : values.is_file   ? "_files"
                      : values.is_folder ? "_files -/"
                                         : " ");
        text_addf(text, " \\\n        '%s--%s%s%s'", option->flags & OPTION_REPEATS ? "*" : "", option->name,
                  option->value_name ? "=" : "", text_string(&rest));
        if (option->short_name)
            text_addf(text, " \\\n        '-%c%s%s'", option->short_name, option->value_name ? "+" : "",
                      text_string(&rest));
    }
    text_addf(text, " \\\n        '%s' ;;\n", command->takes_program ? "*::command:_normal" : "*:trace:_files");
}

void zsh_write(Text *text) {
    text_add(text, "#compdef weft\nif [[ $CURRENT == 2 || $words[2] == help ]]; then\n    local -a names=(\n");
    EACH_COMMAND(command)
        text_addf(text, "        '%s:%s'\n", command->name, quoted(text->arena, command->summary, ""));
    text_add(text,
             "    )\n    _describe command names\n    return\nfi\nshift words\n(( CURRENT-- ))\ncase $words[1] in\n");
    EACH_COMMAND(command) zsh_command_add(text, command);
    text_add(text, "esac\n");
}

void fish_write(Text *text) {
    Arena *arena = text->arena;
    text_add(text,
             "function __weft_runs\n    set -l words (commandline -opc)\n    test \"$words[2]\" = $argv[1]\nend\n");
    EACH_COMMAND(command) {
        OptionVec options = options_of(arena, command);
        text_addf(text, "complete -c weft -n '__fish_use_subcommand; or __weft_runs help' -f -a %s -d '%s'\n",
                  command->name, quoted(arena, command->summary, "\\"));
        for (size_t i = 0; i < options.count; i++) {
            const Option *option = options.at[i];
            Values values = values_of(arena, command, option);
            text_addf(text, "complete -c weft -n '__weft_runs %s' -l %s", command->name, option->name);
            if (option->short_name) text_addf(text, " -s %c", option->short_name);
            if (option->value_name) text_add(text, values.is_file ? " -r" : " -x");
            if (values.words || values.is_folder)
                text_addf(text, " -a '%s'", values.words ? values.words : "(__fish_complete_directories)");
            text_addf(text, " -d '%s'\n", quoted(arena, option->help, "\\"));
        }
    }
}

/* Where it offers nothing, PowerShell offers files. */
void powershell_write(Text *text) {
    text_add(text, "Register-ArgumentCompleter -Native -CommandName weft, weft.exe -ScriptBlock {\n"
                   "    param($word, $line, $cursor)\n    $commands = [ordered]@{\n");
    EACH_COMMAND(command) {
        OptionVec options = options_of(text->arena, command);
        text_addf(text, "        '%s' = [ordered]@{", command->name);
        for (size_t i = 0; i < options.count; i++) {
            const char *words = values_of(text->arena, command, options.at[i]).words;
            text_addf(text, " '--%s' = '%s';", options.at[i]->name, words ? words : "");
        }
        text_add(text, " }\n");
    }
    text_add(
        text,
        "    }\n"
        "    $before = @($line.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { \"$_\" })\n"
        "    $options = if ($before.Count -gt 1) { $commands[$before[1]] }\n"
        "    $offers = if ($before.Count -le 1 -or $before[-1] -eq 'help') { $commands.Keys }\n"
        "        elseif ($options -and $options[$before[-1]]) { -split $options[$before[-1]] }\n"
        "        elseif ($options -and $word.StartsWith('-')) { $options.Keys }\n"
        "    $offers | Where-Object { $_ -and $_.StartsWith($word, 'OrdinalIgnoreCase') }\n}\n");
}
