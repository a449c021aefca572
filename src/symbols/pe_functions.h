/* The table of functions in a 64-bit PE image, such as a .NET assembly with precompiled code. */
#pragma once

#include "base/bytes.h"

/* How far a place in the file lies from the start of its function; -1 if it is in none. */
int64_t pe_offset_in_function(Bytes image, uint64_t file_offset);
