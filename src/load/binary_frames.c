#include "load/binary_frames.h"

#include "load/fetching.h"
#include "symbols/windows/pdb.h"
#include "symbols/windows/pe_file.h"

static Status file_identify(Trace *trace, const Blob *blob, SymbolFile *file, Error *error) {
    Arena *arena = trace->arena;
    PeFile pe;
    const Pdb *pdb = pdb_open(arena, blob->bytes);
    *file = (SymbolFile){ADDRESS_IN_PE, .path = trace_intern(trace, blob->name)};
    if (pdb || pe_file_open(blob->bytes, &pe)) {
        PdbIdentity identity = pdb ? (PdbIdentity){blob->name, pdb_own_key(pdb)} : pe_file_pdb(arena, &pe, false);
        file->build_id = trace_intern(trace, identity.key);
        file->debug_name = trace_intern(trace, identity.path);
        return STATUS_OK;
    }
    if (!bytes_start_with(blob->bytes, bytes_of("\177ELF")))
        return error_set(error, STATUS_INPUT,
                         "%s: is not a whole ELF, PE or PDB file; --at takes a program, a library or their symbols",
                         blob->name);
    ElfFile *elf = ARENA_NEW(arena, ElfFile);
    const char *fault = elf_file_open(arena, blob->name, elf);
    if (fault) return error_set(error, STATUS_INPUT, "%s: %s", blob->name, fault);
    file->address_kind = ADDRESS_LINKED;
    file->build_id = *elf->build_id ? trace_intern(trace, elf->build_id) : STR_NULL;
    return STATUS_OK;
}

static Symbolizer *symbolizer_open(Trace *trace, const SymbolPlaces *places, SymbolFile file) {
    Symbolizer *symbolizer = ARENA_NEW(trace->arena, Symbolizer);
    symbolizer_init(symbolizer, (SymbolSearch){trace->arena, trace, 0, places, .keeps_outcomes = true});
    symbolizer_name(symbolizer, (Location){.symbols = file});
    return symbolizer;
}

Status binary_frames_load(Arena *arena, const LoadRequest *request, IntVec addresses, const Trace **loaded,
                          IndexVec *locations, Error *error) {
    const char *path = request->paths[0];
    Trace *trace = trace_new(arena);
    SymbolFile file;
    if (os_is_folder(path))
        return error_set(error, STATUS_INPUT, "%s: is a folder; --at takes a program or a library", path);
    Status status = blob_open(arena, path, &request->read.progress, &trace->blobs, error);
    if (status == STATUS_OK) status = file_identify(trace, &trace->blobs.at[0], &file, error);
    if (status != STATUS_OK) return status;
    SymbolPlaces places = symbol_places_complete(arena, &request->read.symbols);
    Symbolizer *symbolizer = symbolizer_open(trace, &places, file);
    Fetching fetching = {arena, &places, &request->read.progress, {arena}};
    if (!trace->symbol_search.has_lines[0] && trace->symbol_search.has_pdb[0] != true &&
        symbol_places_have_servers(&places) && fetching_ask(&fetching, trace, file, false)) {
        places = symbol_places_complete(arena, &request->read.symbols); /* the cache may be new */
        symbolizer = symbolizer_open(trace, &places, file);
    }
    VEC_EACH(const int64_t, address, addresses) {
        *VEC_ADD(arena, locations) = locations_add(
            trace, symbolizer_name(symbolizer, (Location){.address = (uint64_t)*address, .symbols = file}));
    }
    fetching_note_failures(&fetching, trace);
    stacks_settle(trace);
    *loaded = trace;
    return STATUS_OK;
}
