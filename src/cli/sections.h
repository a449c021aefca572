/* Shows the tables that a command declares. */
#pragma once

#include "cli/command.h"

/* Fails if --table names none of them. */
Status sections_check(const Run *run, Error *error);

/* The headline and the sections in text; the main table in CSV; all of them and `health` in JSON. */
Status sections_show(Run *run, Error *error);

/* The sections that text has, each under its title. */
void sections_show_text(Run *run);

/* Their names as `a|b|c`. */
const char *sections_names(Arena *arena, const Command *command);
