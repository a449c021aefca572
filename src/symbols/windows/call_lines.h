/* The line of a call in a .NET method. The runtime maps code only to places in the IL at which the evaluation stack is
 * empty, and an optimising compiler keeps a value there from one line to the next, as in `var t = F(); return
 * t.Result;`. The function that was called tells those lines apart. */
#pragma once

#include "symbols/windows/assembly.h"
#include "symbols/windows/portable_pdb.h"

/* Fills an empty list for an offset in a method's IL. The first frame has the line there and no function. The rest have
 * the line of each call before the stack is empty again, with `Type.Method` for a function, if those lines differ.
 * `assembly` may be NULL. */
void call_lines_list(Arena *arena, PortablePdb *pdb, const Assembly *assembly, uint32_t method_token,
                     uint32_t il_offset, SourceFrameVec *lines);

/* Returns the one of those frames that calls a function, which is named as the runtime does and may be empty. */
SourceFrame call_lines_choose(SourceFrameVec lines, Bytes callee);
