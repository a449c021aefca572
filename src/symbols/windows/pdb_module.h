/* The functions, inline sites and lines of one module of a PDB file, which stands for an object file. */
#pragma once

#include "base/map.h"
#include "symbols/address_ranges.h"
#include "symbols/source_frame.h"
#include "symbols/windows/pdb_types.h"

/* What the modules of a file share. */
typedef struct {
    Msf msf;
    PdbTypes types;
    Bytes sections; /* their headers */
    Bytes strings;  /* that hold the names of source files */
    Map inlinees;   /* by id, into `inlinee_names` */
    VEC(Bytes) inlinee_names;
} PdbShared;

/* Returns the address of an offset in a section, which counts from 1; UINT64_MAX if there is no such section. */
uint64_t pdb_address(const PdbShared *shared, uint32_t section, uint32_t offset);

typedef struct PdbModule PdbModule;

/* `symbols` starts with the stream's signature. */
PdbModule *pdb_module_read(PdbShared *shared, Bytes symbols, Bytes subsections);

/* Adds the frames of an address, if the module has a function there, and then sets `*start` to that function's. */
void pdb_module_frames(PdbModule *module, uint64_t address, SourceFrameVec *frames, uint64_t *start);
