/* Names the code that linkers leave without symbols: the stubs for calls into libraries, and often the entry point. */
#pragma once

#include <libelf.h>

#include "symbols/function_list.h"

/* A stub is `target@plt`. `functions` has been finished, and must be again. */
void elf_stubs_add(Arena *arena, Elf *elf, FunctionList *functions);
