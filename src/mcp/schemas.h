/* The tools, and their arguments, made from the declarations of the commands. */
#pragma once

#include "mcp/server.h"

bool tool_exists(const char *name);

/* Whether the tool `report` offers the command as a subject. Those are the commands of tables that are no tool. */
bool command_is_subject(const Command *command);

/* Whether a call may give this option of the command. */
bool option_is_offered(const Command *command, const Option *option);

/* Returns the array of `tools/list`. */
json_t *tools_describe(Arena *arena);
