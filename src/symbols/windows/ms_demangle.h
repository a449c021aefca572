/* The names that Microsoft's C++ compiler gives to functions. */
#pragma once

#include "symbols/source_frame.h"

/* Sets `function` and `parameters`. Types are spelled as the private symbols of a PDB file spell them, without `class`
 * or `struct`. A name that cannot be read is kept as it is. On x86, a C function's name is decorated too. */
SourceFrame ms_demangle(Arena *arena, Bytes name, bool is_x86);
