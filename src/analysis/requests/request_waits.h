/* What operations add to the table `wait`. */
#pragma once

#include "model/trace.h"

/* Gives the waits of threads their requests, and adds a row for each await. */
void request_waits_add(Trace *trace, Arena *scratch);
