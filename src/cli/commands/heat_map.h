/* Cores against time, a character for each interval. */
#pragma once

#include "cli/command.h"

void heat_map_show(Run *run);
