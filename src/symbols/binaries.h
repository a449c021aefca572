/* The ELF files of a source, for the names of code addresses and for unwinding. Names that a recording stored take the
 * place of this machine's own files. Whatever leaves code unnamed is noted in `health`. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/search.h"

typedef struct Binaries Binaries;
typedef struct Binary Binary;

/* The search must outlive it. */
Binaries *binaries_new(const SymbolSearch *search);

/* `build_id` is in hexadecimal, or STR_NULL. NULL if there is no such file. */
Binary *binaries_find(Binaries *binaries, Str path, Str build_id);

/* In hexadecimal; "" if it has none. */
const char *binary_build_id(const Binary *binary);

/* NULL if only its stored names are there. */
const ElfFile *binary_elf(const Binary *binary);

/* Whether a mapping of this name has a file behind it; and one that is not of Windows' kind, which .NET also uses. */
bool path_is_file(Bytes path);
bool path_is_binary(Bytes path);

/* The rest take the addresses that the linker gave. These two find one from a place in the file, and from the distance
 * to the start of the loaded image. */
uint64_t binary_address_in_file(const Binary *binary, uint64_t offset);
uint64_t binary_address_in_image(const Binary *binary, uint64_t offset);

/* Opening DWARF takes long, and files can be opened side by side. The first notes an address that will be looked up,
 * and the second reads what all of those need. */
void binary_expect(Binary *binary, uint64_t address);
void binaries_prepare(Binaries *binaries, unsigned jobs);

/* Gives the function around an address, whose name is mangled or else empty. Returns false if not even its bounds are
 * known. */
bool binary_function(Binary *binary, uint64_t address, ListedFunction *function);

/* Fills an empty list with the frames of an address. Without `with_lines` that is just its function. */
UnnamedCode binary_frames(Binary *binary, uint64_t address, bool with_lines, SourceFrameVec *frames);

/* How to find the caller's registers at an address; NULL if the file does not say. */
UnwindRules *binary_unwind_rules(Binary *binary, uint64_t address);
