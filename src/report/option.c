#include "report/option.h"

#include <stdlib.h>

#include "base/units.h"
#include "os/file.h"

const Option *option_named(const Option *list, const char *name) {
    EACH_OPTION(option, list) {
        if (strcmp(option->name, name) == 0) return option;
    }
    return NULL;
}

Status option_choose(const char *option, const char *choices, const char *word, unsigned *index, Error *error) {
    unsigned place = 0;
    for (const char *at = choices; *at; place++) {
        size_t size = strcspn(at, "|");
        if (size == strlen(word) && strncmp(at, word, size) == 0) {
            if (index) *index = place;
            return STATUS_OK;
        }
        at += size + (at[size] == '|');
    }
    return error_set(error, STATUS_USAGE, "--%s takes %s, not '%s'", option, choices, word);
}

static Status check(bool is_valid, const Option *option, const char *wanted, const char *word, Error *error) {
    return is_valid ? STATUS_OK : error_set(error, STATUS_USAGE, "--%s takes %s, not '%s'", option->name, wanted, word);
}

#define READER(name) \
    Status option_read_##name(UNUSED Arena *arena, UNUSED const Option *option, UNUSED const char *word, void *field, \
                              UNUSED Error *error)

READER(switch) {
    *(bool *)field = true;
    return STATUS_OK;
}

READER(text) {
    *(const char **)field = word;
    return STATUS_OK;
}

READER(choice) { return option_choose(option->name, option->value_name, *(const char **)field = word, NULL, error); }

READER(enum) { return option_choose(option->name, option->value_name, word, field, error); }

READER(words) {
    *VEC_ADD(arena, (WordVec *)field) = word;
    return STATUS_OK;
}

READER(folders) {
    if (os_is_folder(word)) return option_read_words(arena, option, word, field, error);
    return error_set(error, STATUS_USAGE, "--%s takes a folder that exists, not '%s'", option->name, word);
}

READER(count) {
    return check(parse_count(word, option->most ? option->most : UINT32_MAX, field), option,
                 option->most ? text_format(arena, "a number from 1 to %zu", option->most) : "a number from 1 up", word,
                 error);
}

READER(limit) {
    *(size_t *)field = SIZE_MAX;
    return check(strcmp(word, "all") == 0 || strcmp(word, "0") == 0 || parse_count(word, SIZE_MAX, field), option,
                 "a number of rows, or `all`", word, error);
}

READER(size) { return check(parse_size(bytes_of(word), field), option, SIZE_WANTED, word, error); }

READER(duration) {
    return check(parse_dur(bytes_of(word), field) && *(int64_t *)field > 0, option,
                 "a length with a unit, such as 50ms or 1.5s", word, error);
}

READER(number_plus_1) {
    size_t number = 0;
    bool is_valid = strcmp(word, "0") == 0 || parse_count(word, UINT32_MAX, &number);
    *(int64_t *)field = (int64_t)number + 1;
    return check(is_valid, option, text_format(arena, "a %s's number", option->name), word, error);
}

READER(percent) {
    char *end;
    double share = *(double *)field = strtod(word, &end) / 100;
    return check(end != word && (!*end || strcmp(end, "%") == 0) && share >= 0 && share <= 1, option,
                 "a percentage from 0 to 100", word, error);
}

READER(setting) { return request_set(arena, field, option->name, word, error); }
