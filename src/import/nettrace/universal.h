/* The `Universal.*` providers of format 6, which carry what Linux saw: processes, mappings, symbols and CPU samples. */
#pragma once

#include "decode/pass.h"

void universal_listen(Pass *pass);

/* TRAIT_PROCESS_BEGIN, TRAIT_PROCESS_END or 0. */
unsigned universal_traits(const Trace *trace, uint32_t type);
