/* Which format a command prints in: that of --format, or else the one that the extension of -o names. */
#pragma once

#include "cli/command.h"

/* Sets `run->options.format`. Fails if the command cannot write the format that is asked for in either way. */
Status run_choose_format(Run *run, Error *error);

/* The last extension of a path, with its dot; empty if it has none. */
const char *output_extension(const char *path);

/* Whether a reader would expect some format of a file with this name, whether or not Weft can write that. */
bool output_names_format(const char *path);
