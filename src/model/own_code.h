/* Whose code a frame is. It is the user's own unless it is the kernel's, a system library's, a runtime's, a standard
 * library's or a package's. docs/diagnosis.md gives the rules. */
#pragma once

#include "model/trace.h"

/* Fills `stack.own` and `location.own`. `pattern` is that of --own, or NULL. */
void own_code_mark(Trace *trace, const char *pattern);

/* Whether a module is the kernel, the C library or another part of the system that every program runs on. */
bool module_is_system(const char *module);
