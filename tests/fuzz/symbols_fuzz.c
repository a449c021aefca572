/* Built once for each reader of symbols, which FUZZ_SYMBOLS names. The last two bytes choose what is looked up. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/profile/names.h"
#include "symbols/demangle.h"
#include "symbols/elf_file.h"
#include "symbols/scripts.h"
#include "symbols/stored_lines.h"
#include "symbols/v8_dump.h"
#include "symbols/windows/call_lines.h"
#include "symbols/windows/ms_demangle.h"
#include "symbols/windows/pdb.h"
#include "symbols/windows/pe_file.h"
#include "symbols/windows/portable_pdb.h"

enum { FIRST_CODE = 0x1000, LAST_CODE = 0x1400, CODE_STEP = 7, METHOD_TOKEN = 0x06000000, METHODS = 32 };

/* Reads every byte that they point at. */
static void frames_touch(Arena *arena, SourceFrameVec frames) {
    Trace *trace = trace_new(arena);
    VEC_EACH(const SourceFrame, frame, frames) {
        overload_name(trace, frame->function, frame->parameters);
        trace_intern(trace, frame->file);
        trace_intern(trace, frame->checksum);
    }
}

static UNUSED void pe_try(Arena *arena, Bytes bytes, uint16_t place) {
    PeFile file;
    FunctionList exports = {0};
    SourceFrameVec frames = {0};
    if (!pe_file_open(bytes, &file)) return;
    if (pe_file_function_before(&file, place, &(bool){false}) < -1 || pe_file_address(&file, place) < -1) abort();
    pe_file_list_exports(arena, &file, &exports);
    VEC_EACH(const ListedFunction, function, exports) *VEC_ADD(arena, &frames) = (SourceFrame){function->name};
    PortablePdb *embedded = portable_pdb_open(arena, pe_file_embedded_pdb(arena, &file));
    const Assembly *assembly = assembly_open(arena, &file);
    for (uint32_t method = 0; embedded && method < METHODS; method++) {
        SourceFrameVec lines = {0};
        call_lines_list(arena, embedded, assembly, METHOD_TOKEN + method, place % 16, &lines);
        *VEC_ADD(arena, &frames) = call_lines_choose(lines, lines.at[lines.count - 1].function);
    }
    PdbIdentity pdb = pe_file_pdb(arena, &file, place & 1);
    *VEC_ADD(arena, &frames) = (SourceFrame){.file = pdb.path, .checksum = pdb.key};
    frames_touch(arena, frames);
}

static UNUSED void pdb_try(Arena *arena, Bytes bytes, uint16_t place) {
    Pdb *pdb = pdb_open(arena, bytes);
    SourceFrameVec frames = {0};
    if (!pdb) return;
    pdb_frames(pdb, place, &frames);
    for (uint64_t address = FIRST_CODE; address < LAST_CODE; address += CODE_STEP) pdb_frames(pdb, address, &frames);
    frames_touch(arena, frames);
}

static UNUSED void portable_pdb_try(Arena *arena, Bytes bytes, uint16_t place) {
    PortablePdb *pdb = portable_pdb_open(arena, bytes);
    SourceFrameVec frames = {0};
    for (uint32_t method = 0; pdb && method < METHODS; method++)
        *VEC_ADD(arena, &frames) = portable_pdb_frame(pdb, METHOD_TOKEN + method, place);
    frames_touch(arena, frames);
}

static UNUSED void elf_try(Arena *arena, Bytes bytes, uint16_t place) {
    int handle = memfd_create("input", 0);
    ElfFile *file = ARENA_NEW(arena, ElfFile);
    FunctionList functions = {0};
    SourceFrameVec frames = {0};
    if (handle < 0 || write(handle, bytes.at, bytes.size) != (ssize_t)bytes.size) abort();
    const char *fault = elf_file_open(arena, text_format(arena, "/proc/self/fd/%d", handle), file);
    close(handle);
    if (fault) return;
    elf_file_list_functions(file, &functions);
    elf_file_function_bounds(file, place, &(uint64_t){0}, &(uint64_t){0});
    VEC_EACH(const ListedFunction, function, functions) {
        uint64_t address = (uint64_t)function_key((uint64_t)function->key) + place % MAX(function->size, 1);
        elf_file_function_bounds(file, address, &(uint64_t){0}, &(uint64_t){0});
        elf_file_frames(file, address, &frames);
        *VEC_ADD(arena, &frames) = (SourceFrame){function->name};
    }
    frames_touch(arena, frames);
}

static UNUSED void names_try(Arena *arena, Bytes bytes, uint16_t place) {
    SourceFrameVec frames = {0};
    StoredLines lines = stored_lines_read(arena, bytes);
    stored_lines_find(&lines, lines.addresses.count ? lines.addresses.at[place % lines.addresses.count] : 0, &frames);
    *VEC_ADD(arena, &frames) = ms_demangle(arena, bytes, place & 1);
    *VEC_ADD(arena, &frames) = (SourceFrame){bytes_of(function_short_name(arena, arena_copy(arena, bytes)))};
    frames_touch(arena, frames);
}

static UNUSED void scripts_try(Arena *arena, Bytes bytes, uint16_t place) {
    SourceFrameVec frames = {0};
    const V8Dump *dump = v8_dump_read(arena, bytes);
    for (uint64_t address = FIRST_CODE; address < LAST_CODE; address += CODE_STEP)
        v8_dump_frames(dump, place + 1, address, &frames);
    script_name_parse(trace_new(arena), bytes, &(Location){0});
    frames_touch(arena, frames);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size < 2) return 0;
    Arena *arena = arena_new(NULL);
    FUZZ_SYMBOLS(arena, (Bytes){bytes, size}, load_u16(bytes + size - 2));
    arena_free(arena);
    return 0;
}
