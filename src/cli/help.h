/* `weft --help` and `weft COMMAND --help`, made from the tables of commands and options. */
#pragma once

#include "cli/command.h"

/* `command` may be NULL. */
void help_show(Output *out, const Command *command);
