/* Reads the start and the end of a .NET method's x86-64 code, in the running process. */
#pragma once

#include "record/linux/code_map.h"

/* Returns how far above the stack pointer the return address lies when the instruction at `pc` is next. Returns
 * FRAME_IS_LINKED if the method has a frame pointer there, or its code cannot be read. */
uint32_t method_return_offset(CodeMap *code, const CodeProcess *process, uint64_t pc);
