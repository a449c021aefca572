/* The ELF files of this machine, for the names of code addresses and for unwinding. A file is sought under the symbol
 * folder (by build id, whole path and name), at its own path, and in perf's cache. One whose build id differs from the
 * trace's is not used. Whatever leaves code unnamed is noted in `health`. */
#pragma once

#include <elfutils/libdw.h>

#include "decode/pass.h"

typedef struct Binaries Binaries;
typedef struct Binary Binary;

/* If the trace `is_foreign`, a file that it has no build id for is sought only under the symbol folder. */
Binaries *binaries_new(Pass *pass, bool is_foreign);

/* `build_id` is in hexadecimal, or STR_NULL. NULL if there is no such file. */
Binary *binaries_find(Binaries *binaries, Str path, Str build_id);

/* The rest take the addresses that the linker gave. These two find one from a place in the file, and from the distance
 * to the start of the loaded image. */
uint64_t binary_address_in_file(const Binary *binary, uint64_t offset);
uint64_t binary_address_in_image(const Binary *binary, uint64_t offset);

/* Empty if it has none. It is still mangled. */
Bytes binary_name(Binary *binary, uint64_t address);

/* How to find the caller's registers at an address; NULL if the file does not say. */
Dwarf_Frame *binary_frame(Binary *binary, uint64_t address);
