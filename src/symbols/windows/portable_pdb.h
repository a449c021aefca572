/* A portable PDB file, which has the lines of a .NET assembly's methods. */
#pragma once

#include "symbols/source_frame.h"

typedef struct PortablePdb PortablePdb;

/* Returns NULL if the bytes are none. They must outlive it. */
PortablePdb *portable_pdb_open(Arena *arena, Bytes file);

/* Returns its pdb_key(). */
const char *portable_pdb_key(const PortablePdb *pdb);

/* Returns the file and line of an offset in a method's IL, with no function. For the offset NONE it has only the file.
 */
SourceFrame portable_pdb_frame(PortablePdb *pdb, uint32_t method_token, uint32_t il_offset);
