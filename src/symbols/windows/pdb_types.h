/* The two streams of type records in a PDB file, as far as they name inlined functions. */
#pragma once

#include "symbols/windows/msf.h"

typedef struct {
    uint32_t first;     /* the index of the first record */
    VEC(Bytes) records; /* each from its kind on */
    bool is_listed;
} PdbTypeStream;

/* Ready for use once `msf` is set. */
typedef struct {
    Msf *msf;
    PdbTypeStream types, ids;
} PdbTypes;

/* Returns `Scope::name` for the id of a function, or nothing. */
Bytes pdb_types_function_name(PdbTypes *types, uint32_t id);
