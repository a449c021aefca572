/* The command line. */
#pragma once

#include "cli/run.h"

/* Runs the command that the words name, and returns the program's exit status. The words come after the program's name,
 * and end in NULL. `servers.start_viewer` may be NULL. */
int cli_main(char **words, Servers servers);
