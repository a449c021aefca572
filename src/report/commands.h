/* The commands that give a result, in the order of the help and of `weft report`. */
#pragma once

#include "report/command.h"

// clang-format off
#define REPORT_COMMANDS(C) \
    C(report) \
    C(why) \
    C(info) \
    C(requests) \
    C(frames) \
    C(tasks) \
    C(cores) \
    C(threads) \
    C(gc) \
    C(allocs) \
    C(heap) \
    C(jit) \
    C(exceptions) \
    C(locks) \
    C(runtime) \
    C(top) \
    C(tree) \
    C(source) \
    C(symbols) \
    C(slices) \
    C(io) \
    C(diff) \
    C(baseline) \
    C(check) \
    C(events) \
    C(tables)
// clang-format on

#define COMMAND_DECLARE(name) extern const Command command_##name;
#define COMMAND_ADDRESS(name) &command_##name,
REPORT_COMMANDS(COMMAND_DECLARE)

/* Ends in NULL. */
extern const Command *const report_commands[];

/* NULL if there is none of that name. */
const Command *report_command_named(const char *name);
