/* /proc gives a blocked thread's stack pointer, and not its frame pointer. Unless a callee has saved that, a function
 * that needs it to be unwound has it found from its code. This is for x86-64. */
#pragma once

#include "record/linux/code_map.h"
#include "symbols/unwind.h"

/* Returns 0 if none is found. */
uint64_t frame_pointer_find(CodeMap *code, const CodeProcess *process, const Unwinding *start, uint64_t address,
                            uint64_t stack_pointer);

/* Whether there is code at an address, and a call before it as far as that can be told. */
bool frame_is_return_address(CodeMap *code, const CodeProcess *process, uint64_t address);
