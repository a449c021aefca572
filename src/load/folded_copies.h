/* Folded stacks have no room for a stamp, so a conversion to them is known by what it holds: exactly the stacks and
 * weights of a trace beside it. That trace is read once more for the comparison. */
#pragma once

#include "load/inputs.h"

/* As duplicates_drop(), for those files. Where the traces are many, only those of the same name are compared. */
void folded_copies_drop(Arena *scratch, const LoadRequest *request, InputVec *inputs, size_t first);
