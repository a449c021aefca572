/* Functions and stacks, spelled for people and for other tools. */
#pragma once

#include "analysis/context.h"

/* Undoes the names that the C# compiler makes. `Shop+<Pay>d__1.MoveNext()` is `Shop.Pay()`, a lambda in that method is
 * `Shop.Pay.lambda()`, and a local function is `Shop.Pay.Round()`. Any other name stays. */
const char *function_as_written(Arena *arena, const char *function);

/* `Type.Method` of `Namespace.Type.Method(args)`. */
const char *function_short_name(Arena *arena, const char *function);

/* The length of a function's name without its parameters. */
size_t function_name_size(const char *function);

/* Returns the name of a C++ function without the parameters that tell it from its overloads. Any other name stays. */
Bytes function_without_overload(const char *function);

/* The stack from `stack` outwards on one line, by short names. */
Value stack_path(const AnalysisContext *context, uint32_t stack);

/* A frame of a folded stack. The format has no escapes, so what would end a frame or a line is replaced. */
void folded_name_write(Text *text, Bytes name);

/* That of a row of `stacks`, with `_[i]` after one that was inlined. */
void folded_frame_write(Text *text, const Trace *trace, const StackTable *stacks, uint32_t stack);

/* The functions from `stack` outwards, at most `most_frames` of them, with `separator` between. */
void stack_write(const Trace *trace, uint32_t stack, const char *separator, size_t most_frames, Text *text);

/* An idle pool thread spins for a while before it sleeps, which is not the program's work. */
static inline bool function_is_idle_spin(const char *function) {
    return text_starts_with(function, "System.Threading.LowLevelSpinWaiter.");
}
