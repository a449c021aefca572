/* A start-up hook: an assembly that .NET loads before a program's own. When Main has returned, the hook
 * makes a folder that is named for its pid, and holds the process until that folder, or this process, is gone. */
#pragma once

#include "record/linux/process.h"

#define EXIT_HOOK_FILE "weft-hook.dll"

/* The folder of a session in which the hook makes its own. While there is none, no process is held. */
#define EXITS_FOLDER ".exits"

/* Writes the assembly, which anyone may read. A runtime that cannot load its hook does not start. */
Status exit_hook_write(const Session *session, const char *path, Error *error);
