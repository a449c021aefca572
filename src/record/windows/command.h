/* The recorded command. It shares this process's console, and it and its children are in a job. */
#pragma once

#include "os/windows/win32.h"
#include "record/session.h"

typedef struct {
    HANDLE job, process;
    int32_t pid;
} Command;

/* `settings` are NAME=VALUE, for its environment. Its handles are closed with the arena, and it is left to run. */
Status command_start(Arena *arena, const char *const *words, PathVec settings, Command *command, Error *error);

/* The ids of its processes that run now. */
IntVec command_processes(Arena *arena, const Command *command);

/* Returns the handle, which may be NULL, and closes it with the arena. */
HANDLE handle_keep(Arena *arena, HANDLE handle);
