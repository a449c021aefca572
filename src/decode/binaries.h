/* Names for code addresses, from the ELF files of this machine. A module's file is sought under the symbol folder, by
 * its whole path and by its name, and then at its own path. One whose build id differs from the trace's is not used.
 * One that is not found is noted in `health`. */
#pragma once

#include "model/trace.h"

typedef struct Binaries Binaries;

/* `folder` may be NULL. */
Binaries *binaries_new(Arena *arena, Trace *trace, const char *folder);

/* For an address in a row of `module`. NULL if there is no name. It is demangled, and holds until the next call. */
const char *binaries_name(Binaries *binaries, uint32_t module, uint64_t address);
