/* The events that a program logs to the Harvester provider: its locks, and the window that it wants analysed. */
#pragma once

#include "decode/pass/pass.h"

void harvester_listen(Pass *pass);
