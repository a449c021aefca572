/* A PE image: a Windows program or library, or a .NET assembly. Addresses are relative to the image's base. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"
#include "symbols/function_list.h"

enum { PE_SECTION_HEADER_BYTES = 40, PE_X86 = 0x14c };

typedef struct {
    Bytes image;
    unsigned machine;
    Bytes sections, directories;
} PeFile;

/* Returns false if the bytes are none. */
bool pe_file_open(Bytes image, PeFile *file);

/* Returns the address of a place in the file, or -1 if no section holds it. */
int64_t pe_file_address(const PeFile *file, uint64_t offset);

/* Returns the file from an address on, or nothing if no section holds it. */
Bytes pe_file_bytes(const PeFile *file, uint64_t address);

/* Returns an assembly's metadata, or nothing. */
Bytes pe_file_metadata(const PeFile *file);

/* Returns the start of the last function at or before an address that the table for unwinding has, or -1. Sets
 * `*is_inside` if the address is in it. Only 64-bit images have that table, and it lacks functions that call none. */
int64_t pe_file_function_before(const PeFile *file, uint64_t address, bool *is_inside);

/* Adds the exported functions, by mangled name and with no size. */
void pe_file_list_exports(Arena *arena, const PeFile *file, FunctionList *functions);

/* A PDB file is known by its name and a key, which symbol stores have as a folder: the GUID and the age. */
typedef struct {
    const char *path, *key; /* NULL if the image names none */
} PdbIdentity;

enum { PORTABLE_PDB_AGE = -1 };

const char *pdb_key(Arena *arena, const uint8_t guid[16], uint32_t age);

/* A precompiled assembly names both a native PDB file and a portable one. */
PdbIdentity pe_file_pdb(Arena *arena, const PeFile *file, bool is_portable);

/* Returns the portable PDB that an assembly holds, unpacked, or nothing. */
Bytes pe_file_embedded_pdb(Arena *arena, const PeFile *file);
