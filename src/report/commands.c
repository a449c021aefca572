#include "report/commands.h"

const Command *const report_commands[] = {REPORT_COMMANDS(COMMAND_ADDRESS) NULL};
