/* The words after a command. Option names are matched whole, never by a prefix, so that a new option breaks no script.
 */
#pragma once

#include "report/report.h"

/* The one option that is no report's. */
extern const Option help_options[];

/* Sets the report's inputs and options from the words, which end in NULL. With --help it only sets `*wants_help`. */
Status arguments_read(Report *report, char *const *words, bool *wants_help, Error *error);

typedef VEC(const Option *) OptionVec;

/* Returns the options that the command line offers for a command: its own, and then the shared ones. */
OptionVec arguments_offered(Arena *arena, const Command *command);
