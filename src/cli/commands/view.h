/* What `weft record --view` takes from `weft view`. */
#pragma once

#include "cli/run.h"

// clang-format off
#define PORT_OPTION(field) \
    {AS_COUNT(field), "port", "N", "The port that the viewer serves on (default: a free one)", .most = UINT16_MAX}
#define NO_OPEN_OPTION(field) {AS_SWITCH(field), "no-open", NULL, "Only print the viewer's address"}
// clang-format on
