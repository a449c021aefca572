/* The members of an archive from `weft record` that hold the names of its code. See docs/record.md. */
#pragma once

#include "base/text.h"

#define STORED_FOLDER "symbols"
#define STORED_KERNEL_NAMES STORED_FOLDER "/kallsyms"

/* The member with the names in a program or library. `build_id` is in hexadecimal, or "". */
const char *stored_names_of_file(Arena *arena, const char *path, const char *build_id);

/* The member with the names of the code that a process made as it ran. */
const char *stored_names_of_process(Arena *arena, int64_t pid);
