#include "report/commands.h"

const Command *const report_commands[] = {REPORT_COMMANDS(COMMAND_ADDRESS) NULL};

const Command *report_command_named(const char *name) {
    const Command *const *command = report_commands;
    while (*command && strcmp(name, (*command)->name) != 0) command++;
    return *command;
}
