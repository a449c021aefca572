/* Finds the PDB files of Windows images and of .NET assemblies, and looks addresses up in them. A file whose GUID or
 * age differs from the trace's is never used. */
#pragma once

#include "symbols/search.h"
#include "symbols/source_frame.h"

typedef struct Images Images;

/* The search must outlive it. */
Images *images_new(const SymbolSearch *search);

/* Fills an empty list with the frames of an address in an image, whose names are demangled. */
UnnamedCode images_native_frames(Images *images, SymbolFile file, uint64_t address, SourceFrameVec *frames);

/* Fills an empty list with the lines of an ADDRESS_IN_IL, for call_lines_choose(). */
void images_managed_lines(Images *images, SymbolFile file, SourceFrameVec *lines);

/* A recording stores such a list under this number. */
static inline uint64_t managed_address(SymbolFile file) { return pair_key((uint32_t)file.base, (uint32_t)file.anchor); }
