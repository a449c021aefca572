/* Which format a command prints in: that of --format, or else the one that the extension of -o names. */
#pragma once

#include "report/report.h"

/* Sets `report->shared.format`. Fails if the command cannot write the format that is asked for in either way. With
 * `ignores_output`, the name after -o is not that of the printed result. */
Status output_choose_format(Report *report, bool ignores_output, Error *error);

/* Returns the name of the printed format that a path's extension tells, or NULL. */
const char *output_format_of_path(const char *path);

/* The last extension of a path, with its dot; empty if it has none. */
const char *output_extension(const char *path);

/* Whether a reader would expect some format of a file with this name, whether or not Weft can write that. */
bool output_names_format(const char *path);
