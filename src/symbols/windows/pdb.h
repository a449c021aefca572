/* A native PDB file. Only the modules that addresses fall in are read. */
#pragma once

#include "symbols/source_frame.h"

typedef struct Pdb Pdb;

/* Returns NULL if the bytes are no PDB file, or lack its first streams. They must outlive it. */
Pdb *pdb_open(Arena *arena, Bytes file);

/* Returns its pdb_key(). */
const char *pdb_own_key(const Pdb *pdb);

/* Whether it has private symbols, and not just public ones. */
bool pdb_has_lines(const Pdb *pdb);

/* Whether a stream that was needed so far could not be read. */
bool pdb_is_damaged(const Pdb *pdb);

/* Adds the frames of an address that is relative to the image's base, with their names demangled. */
void pdb_frames(Pdb *pdb, uint64_t address, SourceFrameVec *frames);
