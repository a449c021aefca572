/* Every command of the command line: those of report/commands.h, and these actions. */
#pragma once

#include "cli/run.h"

#ifdef WEFT_WITHOUT_RECORD
#define RECORD_ACTION(A)
#else
#define RECORD_ACTION(A) A(record)
#endif

// clang-format off
#define ACTIONS(A) \
    RECORD_ACTION(A) \
    A(view) \
    A(query) \
    A(export) \
    A(merge) \
    A(watch) \
    A(mcp)
// clang-format on

#define ACTION_DECLARE(name) extern const Action action_##name;
ACTIONS(ACTION_DECLARE)

/* In the order of the help. Ends in NULL. */
extern const Command *const all_commands[];

/* NULL for a command that only gives a result. */
const Action *action_of(const Command *command);
