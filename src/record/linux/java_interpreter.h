/* Names for the methods that HotSpot interprets. Its perf map calls them all `Interpreter`, and a method that mostly
 * waits may never be compiled. They are read from the running JVM, by the tables that it exports for debuggers. */
#pragma once

#include "record/linux/code_map.h"
#include "symbols/unwind.h"

/* Replaces each address in the interpreter by that of its method, whose name it adds to the process's `method_names`.
 * `start` has unwound these addresses, and kept their frame pointers. */
void java_frames_name(CodeMap *code, CodeProcess *process, const Unwinding *start, uint64_t *addresses, size_t count);
