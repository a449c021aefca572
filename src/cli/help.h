/* `weft --help` and `weft COMMAND --help`, made from the declarations of commands and options. */
#pragma once

#include "cli/arguments.h"

/* `command` may be NULL. */
void help_show(Output *out, const Command *command);

/* The pieces that the man page and the completions share with it. */
#define HELP_STATUSES \
    "0 done, also with repairs; 1 a check failed; 2 wrong usage; 3 input or output that cannot be used"
#define HELP_PATTERN "Any letter case, with * and ? as wildcards and commas between alternatives"
const char *help_traces(Arena *arena);
const char *help_usage(Arena *arena, const Command *command);
const char *help_option(Arena *arena, const Option *option);

/* Whether an option that the command is offered does anything for it. */
bool help_lists_option(const Command *command, const Option *option);
