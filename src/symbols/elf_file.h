/* Reads an ELF file. libdw/ implements this, and without_libdw.c stands in where that library is left out. */
#pragma once

#include "symbols/function_list.h"
#include "symbols/unwind.h"

typedef struct {
    uint64_t offset, size, address; /* in the file, and as the linker placed it */
} Segment;

typedef struct {
    Arena *arena;
    struct Dwfl_Module *module;
    const char *build_id; /* in hexadecimal; "" if it has none */
    VEC(Segment) segments;
} ElfFile;

/* Returns NULL, or the end of a sentence that says why the file cannot be used. It stays open as long as the arena. */
const char *elf_file_open(Arena *arena, const char *path, ElfFile *file);

/* Adds the functions of its symbol tables. A separate debug file is found by build id, on this machine only. */
void elf_file_list_functions(const ElfFile *file, FunctionList *functions);

/* Returns NULL if the file has no call frame information for the address. The rules last as long as the arena. */
UnwindRules *elf_file_unwind_rules(const ElfFile *file, uint64_t address);
