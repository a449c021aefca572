/* The viewer's routes that run commands, so that its numbers are the terminal's. */
#pragma once

#include "server/viewer.h"

Answer route_overview, route_run;
