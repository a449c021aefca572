/* Reads an ELF file. libdw/ implements this, and without_libdw.c stands in where that library is left out. */
#pragma once

#include "symbols/function_list.h"
#include "symbols/source_frame.h"
#include "symbols/unwind.h"

typedef struct {
    uint64_t offset, size, address; /* in the file, and as the linker placed it */
} Segment;

typedef struct {
    Arena *arena;
    const char *path;
    struct Dwfl_Module *module;
    const char *build_id;   /* in hexadecimal; "" if it has none */
    const char *debug_link; /* the name of its separate debug file, or NULL */
    uint32_t debug_crc;     /* of that file */
    bool has_dwarf, has_symtab;
    VEC(Segment) segments;
    Bytes image, eh_frame_header; /* all of the file; the part that lists its functions for unwinding */
    const char *debug_path;       /* for the caller to set before the calls below: that file, or NULL */
    struct DwarfIndex *dwarf;     /* NULL until frames are asked for */
} ElfFile;

/* Returns NULL, or the end of a sentence that says why the file cannot be used. It stays open as long as the arena,
 * and `file` must not move. */
const char *elf_file_open(Arena *arena, const char *path, ElfFile *file);

/* Returns the address of a variable, or 0. */
uint64_t elf_file_variable(const ElfFile *file, const char *name);

/* Adds the functions of its symbol tables, and the linker's stubs. */
void elf_file_list_functions(const ElfFile *file, FunctionList *functions);

/* Gives the start and the size of the function around an address, from the call frame information. Returns false if
 * that has none. */
bool elf_file_function_bounds(const ElfFile *file, uint64_t address, uint64_t *start, uint64_t *size);

/* Adds what DWARF says of an address, which may be nothing. Returns NULL, or why its DWARF cannot be read. */
const char *elf_file_frames(ElfFile *file, uint64_t address, SourceFrameVec *frames);

/* Returns NULL if the file has no call frame information for the address. The rules last as long as the arena. */
UnwindRules *elf_file_unwind_rules(const ElfFile *file, uint64_t address);

/* False in a build without libdw. */
extern const bool reads_elf_files;
