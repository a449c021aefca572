/* Declared options. Each names a typed field of a struct, and says how a word becomes its value. Every front sets them
 * by name, and the help, the man page and the completions are made from them. */
#pragma once

#include "load/request.h"

typedef struct Option Option;

typedef Status OptionReader(Arena *arena, const Option *option, const char *word, void *field, Error *error);

enum {
    OPTION_REPEATS = 1,         /* it may be given several times */
    OPTION_NARROWS = 2,         /* it can leave the command with nothing to show */
    OPTION_WIDENS = 4,          /* it can also choose what the command leaves out by default */
    OPTION_IS_TOPIC = 8,        /* it says what the command is about */
    OPTION_NAMES_FILE = 16,     /* that the command reads */
    OPTION_MAY_LACK_VALUE = 32, /* it then has "". The next word is not its value if that is an option or a file */
};

struct Option {
    OptionReader *read;
    size_t offset; /* of its field */
    const char *name;
    const char *value_name; /* NULL for a switch; `a|b|c` for a choice */
    const char *help;       /* NULL for an option that the command line does not offer */
    unsigned flags;
    char short_name;
    size_t most; /* of a count */
};

typedef VEC(const char *) WordVec;

/* Each of these starts an Option, for a field of the type `Options` that the file defines. The compiler checks the
 * field's type. */
#define OPTION_FIELD(field, Type) _Generic(((Options *)0)->field, Type : offsetof(Options, field))
#define AS_SWITCH(field) option_read_switch, OPTION_FIELD(field, bool)
#define AS_TEXT(field) option_read_text, OPTION_FIELD(field, const char *)
#define AS_CHOICE(field) option_read_choice, OPTION_FIELD(field, const char *) /* the word itself */
#define AS_ENUM(field) option_read_enum, OPTION_FIELD(field, unsigned)         /* its place among the choices */
#define AS_WORDS(field) option_read_words, OPTION_FIELD(field, WordVec)
#define AS_FOLDERS(field) option_read_folders, OPTION_FIELD(field, WordVec) /* that exist */
#define AS_COUNT(field) option_read_count, OPTION_FIELD(field, size_t)      /* from 1 */
#define AS_LIMIT(field) option_read_limit, OPTION_FIELD(field, size_t)      /* SIZE_MAX for `all` */
#define AS_SIZE(field) option_read_size, OPTION_FIELD(field, size_t)
#define AS_DURATION(field) option_read_duration, OPTION_FIELD(field, int64_t)
#define AS_NUMBER_PLUS_1(field) option_read_number_plus_1, OPTION_FIELD(field, int64_t) /* 0 if not given */
#define AS_PERCENT(field) option_read_percent, OPTION_FIELD(field, double)              /* as a share */
#define AS_SETTING(field) option_read_setting, OPTION_FIELD(field, LoadRequest)         /* a key of a settings file */

OptionReader option_read_switch, option_read_text, option_read_choice, option_read_enum, option_read_words,
    option_read_folders, option_read_count, option_read_limit, option_read_size, option_read_duration,
    option_read_number_plus_1, option_read_percent, option_read_setting;

/* A list ends with a zeroed option, and may be NULL. */
#define EACH_OPTION(option, list) for (const Option *option = (list); option && option->name; option++)

/* NULL if the list has no option of that name. */
const Option *option_named(const Option *list, const char *name);

/* Finds a word among choices that are written `a|b|c`. `index` may be NULL. */
Status option_choose(const char *option, const char *choices, const char *word, unsigned *index, Error *error);

/* Options that mean the same in each command that takes them. */
// clang-format off
#define NAME_OPTION(field) {AS_TEXT(field), "name", "PATTERN", "Only those with these names", OPTION_NARROWS}
#define CATEGORY_OPTION(field) \
    {AS_TEXT(field), "category", "PATTERN", "Only these categories; `gc`, `jit` and `marker` are mostly left out unless named", OPTION_NARROWS | OPTION_WIDENS}
#define TYPE_OPTION(field) {AS_TEXT(field), "type", "PATTERN", "Only these exception or object types", OPTION_NARROWS}
#define EVENT_OPTION(field) \
    {AS_TEXT(field), "event", "NAME", "The samples of this perf event or profile type (default: time or cycles)", OPTION_NARROWS}
#define SOURCE_OPTION(field) \
    {AS_FOLDERS(field), "source", "DIR", "Look for the source under this folder first", OPTION_REPEATS | OPTION_NAMES_FILE}
#define FRAME_OPTION(field) {AS_NUMBER_PLUS_1(field), "frame", "N", "Only the frame with this number"}
// clang-format on
