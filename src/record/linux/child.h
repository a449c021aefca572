/* The recorded command, and the signals that are meant for it. It shares this process's terminal and process group. */
#pragma once

#include <signal.h>

#include "record/linux/process.h"

typedef struct {
    int *signals; /* readable when one has come */
    sigset_t mask_before;
    struct sigaction child_action_before;
    pid_t pid, signal_probe; /* 0 if there is none, or no longer */
    int *line, *signal_probe_line;
    int exit_status;
    int end_signal; /* or 0 */
    bool had_ctrl_c;
} Child;

/* From now until the arena is freed, signals wait for child_take_signals(). */
Child *child_new(Arena *arena);

/* Makes the process, which waits before it runs the command. `settings` are NAME=VALUE, for its environment. */
Status child_fork(Child *child, Arena *arena, const char *const *command, PathVec settings, Error *error);

/* Fails if the command cannot be started. */
Status child_release(Child *child, const char *program, Error *error);

/* Passes on each that the command did not get by itself, and notices its end. True if one asked for a stop. */
bool child_take_signals(Child *child);
