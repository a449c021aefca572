#include "cli/arguments.h"

#include "base/spelling.h"
#include "cli/wildcards.h"
#include "os/file.h"
#include "os/system.h"

const Option help_options[] = {{.name = "help", .help = "Show help", .short_name = 'h'}, {0}};

OptionVec arguments_offered(Arena *arena, const Command *command) {
    const Option *const lists[] = {command->options.list, shared_options, help_options};
    OptionVec offered = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        EACH_OPTION(option, lists[i]) {
            if (option->help) *VEC_ADD(arena, &offered) = option;
        }
    return offered;
}

typedef struct {
    Report *report;
    OptionVec offered;
    OptionUseVec uses;
    char *const *words; /* those that are left */
    PathVec paths;
} ArgumentReader;

static bool option_is_named(const Option *option, const char *word, size_t size) {
    if (word[1] != '-') return word[1] == option->short_name && size == 2;
    return strlen(option->name) == size - 2 && strncmp(option->name, word + 2, size - 2) == 0;
}

static Status fail_unknown(const ArgumentReader *reader, const char *typed, Error *error) {
    const char *command = reader->report->command->name;
    Spelling spelling = spelling_new(typed + strspn(typed, "-"));
    for (size_t i = 0; i < reader->offered.count; i++) spelling_offer(&spelling, reader->offered.at[i]->name);
    if (spelling.best)
        return error_set(error, STATUS_USAGE, "%s has no option %s; did you mean --%s?", command, typed, spelling.best);
    if (option_choose("format", USUAL_FORMATS, spelling.typed, NULL, error) == STATUS_OK)
        return error_set(error, STATUS_USAGE, "%s has no option %s; did you mean --format %s?", command, typed,
                         spelling.typed);
    return error_set(error, STATUS_USAGE, "%s has no option %s; see `weft %s --help`", command, typed, command);
}

/* A pattern may be the name of a program that lies here, so a file is taken for the input only if that is missing. */
static bool word_is_input(const ArgumentReader *reader, const char *word) {
    for (char *const *later = reader->words + 2; *later; later++)
        if (**later != '-' && *later[-1] != '-') return false;
    return reader->paths.count == 0 && (os_is_file(word) || os_is_folder(word));
}

/* Takes the option that the next word names, and its value from after `=` or from the word after. */
static Status option_take(ArgumentReader *reader, Error *error) {
    Arena *arena = reader->report->arena;
    const char *word = *reader->words;
    size_t size = word[1] == 'j' && strspn(word + 2, "0123456789") > 0 ? 2 : strcspn(word, "="), index = 0;
    while (index < reader->offered.count && !option_is_named(reader->offered.at[index], word, size)) index++;
    if (index == reader->offered.count)
        return fail_unknown(reader, arena_copy(arena, (Bytes){(const uint8_t *)word, size}), error);
    const Option *option = reader->offered.at[index];
    const char *value = word[size] ? word + size + (word[size] == '=') : NULL;
    if (value && !option->value_name) return error_set(error, STATUS_USAGE, "--%s takes no value", option->name);
    const char *next = reader->words[1];
    if (!value && (option->flags & OPTION_MAY_LACK_VALUE) && (!next || *next == '-' || word_is_input(reader, next)))
        value = "";
    if (!value && option->value_name && !(value = *++reader->words))
        return error_set(error, STATUS_USAGE, "--%s needs a value: %s", option->name, option->value_name);
    for (size_t i = 0; i < reader->uses.count && !(option->flags & OPTION_REPEATS); i++)
        if (reader->uses.at[i].option == option)
            return !value || strcmp(value, reader->uses.at[i].word) == 0
                       ? STATUS_OK
                       : error_set(error, STATUS_USAGE, "--%s is given twice, and takes one value", option->name);
    *VEC_ADD(arena, &reader->uses) = (OptionUse){option, value ? value : ""};
    return STATUS_OK;
}

/* In the order of the list, so that a result does not depend on the order of the words. */
static Status uses_apply(const ArgumentReader *reader, const Option *list, Error *error) {
    EACH_OPTION(option, list)
        VEC_EACH(const OptionUse, use, reader->uses) {
            if (use->option == option && report_set_option(reader->report, option, use->word, error) != STATUS_OK)
                return STATUS_USAGE;
        }
    return STATUS_OK;
}

Status arguments_read(Report *report, char *const *words, bool *wants_help, Error *error) {
    ArgumentReader reader = {report, arguments_offered(report->arena, report->command), .words = words};
    for (bool only_paths = false; *reader.words; reader.words++) {
        const char *word = *reader.words;
        if (only_paths || word[0] != '-' || word[1] == '\0') {
            if (os_shell == SHELL_POSIX || report->command->takes_program)
                *VEC_ADD(report->arena, &reader.paths) = word;
            else
                wildcards_expand(report->arena, word, &reader.paths);
            only_paths |= report->command->takes_program;
        } else if (strcmp(word, "--") == 0) {
            only_paths = true;
        } else if (option_take(&reader, error) != STATUS_OK) {
            return STATUS_USAGE;
        } else if ((*wants_help = reader.uses.at[reader.uses.count - 1].option == help_options)) {
            return STATUS_OK;
        }
    }
    report->shared.load.paths = reader.paths.at;
    report->shared.load.path_count = reader.paths.count;
    Status status = uses_apply(&reader, shared_options, error);
    return status == STATUS_OK ? uses_apply(&reader, report->command->options.list, error) : status;
}
