#include "cli/options.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/spelling.h"
#include "base/units.h"

#define OPTION_DECL(ID, ...) {__VA_ARGS__},
const OptionDecl option_decls[OPTION_COUNT] = {OPTIONS(OPTION_DECL)};

static bool option_is_named(OptionId id, const char *word, size_t size) {
    const OptionDecl *decl = &option_decls[id];
    if (word[1] != '-') return word[1] == decl->short_name && size == 2;
    return strlen(decl->name) == size - 2 && strncmp(decl->name, word + 2, size - 2) == 0;
}

static Status fail_unknown(const char *command, OptionSet allowed, const char *typed, Error *error) {
    Spelling spelling = spelling_new(typed + strspn(typed, "-"));
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (allowed >> id & 1) spelling_offer(&spelling, option_decls[id].name);
    if (spelling.best)
        return error_set(error, STATUS_USAGE, "%s has no option %s; did you mean --%s?", command, typed, spelling.best);
    unsigned format;
    if (options_choose("format", option_decls[OPTION_FORMAT].value_name, spelling.typed, &format, error) == STATUS_OK)
        return error_set(error, STATUS_USAGE, "%s has no option %s; did you mean --format %s?", command, typed,
                         spelling.typed);
    return error_set(error, STATUS_USAGE, "%s has no option %s; see `weft %s --help`", command, typed, command);
}

/* Takes the option at `*words`, and its value from after `=` or from the next word. */
static Status take_option(Arena *arena, const char *command, OptionSet allowed, char *const **words, Options *options,
                          Error *error) {
    const char *word = **words;
    size_t size = strcspn(word, "=");
    if (word[1] == 'j' && strspn(word + 2, "0123456789") > 0) size = 2;
    OptionId id = 0;
    while (id < OPTION_COUNT && !((allowed >> id & 1) && option_is_named(id, word, size))) id++;
    if (id == OPTION_COUNT)
        return fail_unknown(command, allowed, arena_copy(arena, (Bytes){(const uint8_t *)word, size}), error);
    const OptionDecl *decl = &option_decls[id];
    const char *value = word[size] ? word + size + (word[size] == '=') : NULL;
    if (value && !decl->value_name) return error_set(error, STATUS_USAGE, "--%s takes no value", decl->name);
    if (!value && decl->value_name && !(value = *++*words))
        return error_set(error, STATUS_USAGE, "--%s needs a value: %s", decl->name, decl->value_name);
    if (REPEATED_OPTIONS >> id & 1)
        *VEC_ADD(arena, &options->repeated) = (OptionUse){id, value};
    else if (value && options->given[id] && strcmp(value, options->given[id]) != 0)
        return error_set(error, STATUS_USAGE, "--%s is given twice, and takes one value", decl->name);
    options->given[id] = value ? value : "";
    return STATUS_OK;
}

Status options_choose(const char *option, const char *choices, const char *word, unsigned *index, Error *error) {
    *index = 0;
    for (const char *at = choices; *at; ++*index) {
        size_t size = strcspn(at, "|");
        if (size == strlen(word) && strncmp(at, word, size) == 0) return STATUS_OK;
        at += size + (at[size] == '|');
    }
    return error_set(error, STATUS_USAGE, "--%s takes %s, not '%s'", option, choices, word);
}

/* Each of these leaves its result alone if the option is absent, and returns false after filling in the error. */
typedef struct {
    const Options *options;
    Error *error;
} Reader;

static bool fail_value(Reader reader, OptionId id, const char *wanted) {
    error_set(reader.error, STATUS_USAGE, "--%s takes %s, not '%s'", option_decls[id].name, wanted,
              reader.options->given[id]);
    return false;
}

static bool read_choice(Reader reader, OptionId id, unsigned *index) {
    const char *word = reader.options->given[id];
    return !word ||
           options_choose(option_decls[id].name, option_decls[id].value_name, word, index, reader.error) == STATUS_OK;
}

static bool read_count(Reader reader, OptionId id, size_t most, const char *wanted, size_t *count) {
    const char *word = reader.options->given[id];
    return !word || parse_count(word, most, count) || fail_value(reader, id, wanted);
}

static bool read_limit(Reader reader, size_t *limit) {
    const char *word = reader.options->given[OPTION_LIMIT];
    if (!word || (strcmp(word, "all") != 0 && strcmp(word, "0") != 0))
        return read_count(reader, OPTION_LIMIT, SIZE_MAX, "a number of rows, or `all`", limit);
    *limit = SIZE_MAX;
    return true;
}

static bool read_frame(Reader reader, int64_t *frame_plus_1) {
    const char *word = reader.options->given[OPTION_FRAME];
    size_t number = 0;
    if (!word) return true;
    bool valid = strcmp(word, "0") == 0 || read_count(reader, OPTION_FRAME, UINT32_MAX, "a frame's number", &number);
    *frame_plus_1 = (int64_t)number + 1;
    return valid;
}

static bool read_length(Reader reader, OptionId id, int64_t *ns) {
    const char *word = reader.options->given[id];
    return !word || (parse_dur(bytes_of(word), ns) && *ns > 0) ||
           fail_value(reader, id, "a length with a unit, such as 50ms or 1.5s");
}

bool options_read_count(const Options *options, OptionId id, size_t most, size_t *count, Error *error) {
    char wanted[64];
    snprintf(wanted, sizeof wanted, "a number from 1 to %zu", most);
    return read_count((Reader){options, error}, id, most, wanted, count);
}

bool options_read_length(const Options *options, OptionId id, int64_t *ns, Error *error) {
    return read_length((Reader){options, error}, id, ns);
}

bool options_read_size(const Options *options, OptionId id, size_t *size_bytes, Error *error) {
    return !options->given[id] || parse_size(bytes_of(options->given[id]), size_bytes) ||
           fail_value((Reader){options, error}, id, SIZE_WANTED);
}

static bool read_percent(Reader reader, OptionId id, double *share) {
    const char *word = reader.options->given[id];
    if (!word) return true;
    char *end;
    *share = strtod(word, &end) / 100;
    return (end != word && (!*end || strcmp(end, "%") == 0) && *share >= 0 && *share <= 1) ||
           fail_value(reader, id, "a percentage from 0 to 100");
}

static bool read_request(Reader reader, Arena *arena, LoadRequest *request) {
    const char *const *given = reader.options->given;
    *request = (LoadRequest){request->paths, request->path_count, .read.progress = request->read.progress,
                             .scope = request_new().scope};
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (given[id] && request_has_setting(option_decls[id].name) &&
            request_set(arena, request, option_decls[id].name, given[id], reader.error) != STATUS_OK)
            return false;
    return true;
}

Status options_read(Arena *arena, Options *options, Error *error) {
    const char *const *given = options->given;
    Reader reader = {options, error};
    AnalysisContext *context = &options->context;
    *context = (AnalysisContext){arena,
                                 .type = given[OPTION_TYPE],
                                 .kind = given[OPTION_KIND],
                                 .event = given[OPTION_EVENT],
                                 .category = given[OPTION_CATEGORY],
                                 .name = given[OPTION_SLICE] ? given[OPTION_SLICE] : given[OPTION_NAME],
                                 .provider = given[OPTION_PROVIDER],
                                 .function = given[OPTION_FUNCTION],
                                 .task = given[OPTION_TASK]};
    unsigned format = FORMAT_TEXT, weigh = WEIGH_SAMPLES, by_total = false;
    size_t port = 0;
    if (given[OPTION_FORMAT])
        options_choose("format", ALL_FORMATS, given[OPTION_FORMAT], &format, error); /* its command checks it */
    bool valid =
        read_choice(reader, OPTION_WEIGHT, &weigh) && read_choice(reader, OPTION_SORT, &by_total) &&
        read_limit(reader, &context->limit) && options_read_count(options, OPTION_PORT, UINT16_MAX, &port, error) &&
        read_count(reader, OPTION_DEPTH, UINT32_MAX, "a number from 1 up", &context->max_depth) &&
        read_frame(reader, &context->frame_plus_1) && read_length(reader, OPTION_BUDGET, &context->budget_ns) &&
        read_length(reader, OPTION_INTERVAL, &context->interval_ns) &&
        read_percent(reader, OPTION_MIN, &context->min_share) && read_request(reader, arena, &options->load);
    options->format = (OutputFormat)format;
    options->port = (uint16_t)port;
    context->weigh = (Weigh)weigh;
    context->by_total = by_total;
    return valid ? STATUS_OK : STATUS_USAGE;
}

Status options_parse(Arena *arena, const char *command, OptionSet own, bool takes_command, char *const *words,
                     Options *options, Error *error) {
    VEC(const char *) paths = {0};
    *options = (Options){0};
    for (bool only_paths = false; *words && !options->given[OPTION_HELP]; words++) {
        if (only_paths || (*words)[0] != '-' || (*words)[1] == '\0') {
            *VEC_ADD(arena, &paths) = *words;
            only_paths |= takes_command;
        } else if (strcmp(*words, "--") == 0) {
            only_paths = true;
        } else if (take_option(arena, command, own | SHARED_OPTIONS, &words, options, error) != STATUS_OK) {
            return STATUS_USAGE;
        }
    }
    options->load.paths = paths.at;
    options->load.path_count = paths.count;
    return options->given[OPTION_HELP] ? STATUS_OK : options_read(arena, options, error);
}
