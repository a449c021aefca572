/* The names of C++, Rust and .NET functions as they were written. */
#pragma once

#include "model/stacks.h"

/* Any other name is kept as it is. */
Str demangle(Strings *strings, Bytes name, bool with_parameters);

/* Returns the name with its parameters, which stacks_settle() takes off again unless it has overloads. `parameters` is
 * for a name that is not mangled, and may be empty. */
Str overload_name(Trace *trace, Bytes function, Bytes parameters);

/* Demangles a profiler's symbol. One from .NET's map, `void [App] Program::Main(int32)[Tier1]`, becomes what the
 * runtime's events call it: `Program.Main(int32)` in `App`. */
StackFrame demangle_frame(Strings *strings, Bytes name, Str module);
