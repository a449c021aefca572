/* Finds an ELF file and its separate debug file on this machine. One of another build is never used. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/search.h"

typedef struct {
    ElfFile *file;              /* NULL if there is none. It has its `debug_path`, and an arena of its own */
    bool has_dwarf, has_symtab; /* in either of the two */
    const char *problem;        /* why there is no file, or no debug file; or NULL */
} FoundElf;

/* `id` is in hexadecimal, or "". With `only_places`, it looks neither at the path itself nor in the system's folders.
 */
FoundElf elf_search(const SymbolSearch *search, const char *path, const char *id, bool only_places);
