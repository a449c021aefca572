/* Fetches a symbol file from the servers that the user has named into a cache, where the next search finds it. */
#pragma once

#include "symbols/search.h"

static inline bool symbol_file_is_elf(SymbolFile file) {
    return file.address_kind == ADDRESS_IN_FILE || file.address_kind == ADDRESS_LINKED ||
           file.address_kind == ADDRESS_IN_IMAGE;
}

/* Whether the trace tells enough of the file to ask a server for it. */
bool symbol_file_can_be_fetched(const Trace *trace, SymbolFile file);

/* Returns NULL if the file is now in a cache, or else what the servers said. `wants_executable` asks for an ELF file
 * itself too, which unwinding needs. Raises if the user cancels. */
const char *symbol_file_fetch(Arena *arena, const SymbolPlaces *places, const Trace *trace, SymbolFile file,
                              bool wants_executable, const Progress *progress);
