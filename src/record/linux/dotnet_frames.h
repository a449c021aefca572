/* The three ways in which .NET hides a method's caller from the chain of frame pointers, on x86-64:
 *
 * A small method has no frame pointer, and no method has one at its start or end. Its code tells where the return
 * address is then.
 *
 * To stop a thread, the runtime puts the address of a stub in place of a return address. The true one is taken from the
 * last stack that had the same frame under the same call.
 *
 * Code that replaces a running method links its frame to the caller's, past the old frame, which holds the return
 * address. That is found in the copy of the stack. */
#pragma once

#include "record/linux/code_map.h"
#include "symbols/unwind.h"

/* See Unwinding. */
uint32_t dotnet_return_address_offset(CodeMap *code, CodeProcess *process, const Unwinding *start, uint64_t pc,
                                      uint64_t stack_pointer);

/* Returns how many of the unwound frames are sound, which is up to the stub if there is one. */
size_t dotnet_frames_trim(CodeMap *code, const CodeProcess *process, const uint64_t *addresses, size_t count);

/* Of `count` frames, the first `unwound` have their frame pointers in `start`. Returns the new count, at most `most`.
 */
size_t dotnet_frames_mend(CodeMap *code, CodeProcess *process, const Unwinding *start, uint64_t *addresses,
                          size_t unwound, size_t count, size_t most);
