/* The names of C++, Rust and .NET functions as they were written. */
#pragma once

#include "model/stacks.h"

/* Any other name is kept as it is. */
Str demangle(Strings *strings, Bytes name, bool with_parameters);

/* Demangles a profiler's symbol. One from .NET's map, `void [App] Program::Main(int32)[Tier1]`, becomes what the
 * runtime's events call it: `Program.Main(int32)` in `App`. */
StackFrame demangle_frame(Strings *strings, Bytes name, Str module);
