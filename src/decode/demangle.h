/* The names of C++ and Rust functions as they were written. */
#pragma once

#include "model/strings.h"

/* Any other name is kept as it is. */
Str demangle(Strings *strings, Bytes name, bool with_parameters);
