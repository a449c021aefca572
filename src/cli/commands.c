#include "cli/commands.h"

#include "report/commands.h"

#define ACTION_ADDRESS(name) &action_##name,
#define ACTION_COMMAND(name) &action_##name.command,

const Command *const all_commands[] = {REPORT_COMMANDS(COMMAND_ADDRESS) ACTIONS(ACTION_COMMAND) NULL};

const Action *action_of(const Command *command) {
    static const Action *const actions[] = {ACTIONS(ACTION_ADDRESS)};
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (&actions[i]->command == command) return actions[i];
    return NULL;
}
