/* The MD5 of each source file, which a line table of DWARF 5 may have. libdw does not give it. */
#pragma once

#include <elfutils/libdw.h>

#include "base/vec.h"

typedef VEC(Bytes) DigestVec;

/* By the files' numbers in the unit. Empty if it has none. */
DigestVec dwarf_checksums_read(Arena *arena, Dwarf *dwarf, Dwarf_Die *unit);
