/* The `Universal.*` providers of format 6, which carry what Linux saw: processes, mappings, symbols and CPU samples. */
#pragma once

#include "decode/pass/pass.h"

void universal_listen(Pass *pass);

/* One of the traits that tell of a process, or 0. */
unsigned universal_traits(const Trace *trace, uint32_t type);
