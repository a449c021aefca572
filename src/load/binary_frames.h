/* Looks addresses up in one program, library or PDB file, with no trace. */
#pragma once

#include "load/request.h"

/* Reads `request->paths[0]`. Gives a trace that has only locations and `symbol_search`, and in `locations` the row of
 * the innermost frame of each address. An ELF file takes the addresses that its linker gave; the others take offsets
 * from the image's base. */
Status binary_frames_load(Arena *arena, const LoadRequest *request, IntVec addresses, const Trace **trace,
                          IndexVec *locations, Error *error);
