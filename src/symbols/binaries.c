#include "symbols/binaries.h"

#include "base/lines.h"
#include "base/number.h"
#include "base/pipeline.h"
#include "model/health.h"
#include "symbols/elf_search.h"
#include "symbols/stored_lines.h"
#include "symbols/stored_names.h"

struct Binary {
    const SymbolSearch *search;
    Str path;
    ElfFile *elf; /* NULL if only its stored names are there */
    bool has_dwarf;
    uint32_t outcome; /* its row of `symbol_search`, or NONE */
    FunctionList functions;
    StoredLines stored;
    bool is_listed, has_gaps, has_given_lines;
    VEC(uint64_t) expected; /* addresses */
    Map rule_indexes;       /* by address */
    VEC(UnwindRules *) rules;
};

struct Binaries {
    const SymbolSearch *search;
    Map indexes; /* by path and build id */
    VEC(Binary *) files;
};

Binaries *binaries_new(const SymbolSearch *search) {
    Binaries *binaries = ARENA_NEW(search->arena, Binaries);
    *binaries = (Binaries){search, {search->arena}};
    return binaries;
}

bool path_is_file(Bytes path) {
    static const char *const nameless[] = {"//anon", "/dev/zero", "/anon_hugepage", "/memfd:", "/SYSV"};
    for (size_t i = 0; i < COUNT_OF(nameless); i++)
        if (bytes_start_with(path, bytes_of(nameless[i]))) return false;
    return bytes_start_with(path, bytes_of("/")) || bytes_are(path, "[vdso]");
}

bool path_is_binary(Bytes path) { return path_is_file(path) && !bytes_cut_suffix(&path, ".dll"); }

/* `offset size name`, by the place in the file, which then serves as the address. A function may have no name. */
static void stored_functions_read(Binary *binary, Bytes names) {
    Arena *arena = binary->search->arena;
    Lines lines = lines_of(names);
    for (Bytes line; lines_next(&lines, &line);) {
        uint64_t offset, size;
        if (parse_hex(word_take(&line), &offset) && parse_hex(word_take(&line), &size))
            *VEC_ADD(arena, &binary->functions) = (ListedFunction){function_key(offset), size, bytes_trim(line)};
    }
    function_list_finish(arena, &binary->functions);
    binary->is_listed = true;
}

static Binary *binary_seek(const SymbolSearch *search, SymbolFile file) {
    Arena *arena = search->arena;
    Trace *trace = search->trace;
    const char *path = trace_text(trace, file.path), *id = trace_text(trace, file.build_id);
    const SideFile *stored = trace_side_file(trace, search->source, stored_names_of_file(arena, path, id));
    FoundElf found = elf_search(search, path, id, stored != NULL);
    if (!found.file && !stored) {
        search_note(search, file, NULL, false, found.problem);
        if (!search->is_quiet) health_note_once(trace, search->source, HEALTH_MISSING_BINARY, file.path, found.problem);
        return NULL;
    }
    Binary *binary = ARENA_NEW(arena, Binary);
    *binary = (Binary){search, file.path, .stored = stored_lines_read(arena, stored ? stored->bytes : (Bytes){0}),
                       .rule_indexes.arena = arena};
    bool has_stored_lines = binary->stored.frames.count > 0;
    if (stored && !found.has_dwarf && (has_stored_lines || !found.has_symtab)) {
        stored_functions_read(binary, stored->bytes);
        binary->outcome =
            search_note(search, file, "the recording", has_stored_lines,
                        has_stored_lines ? NULL : "its debug information was not at hand when it was recorded");
        return binary;
    }
    binary->elf = found.file;
    binary->has_dwarf = found.has_dwarf;
    binary->outcome = search_note(search, file, found.file->debug_path ? found.file->debug_path : found.file->path,
                                  found.has_dwarf, found.problem);
    return binary;
}

Binary *binaries_find(Binaries *binaries, Str path, Str build_id) {
    uint32_t *index = map_at(&binaries->indexes, path, build_id);
    if (*index == NONE) {
        Binary *found = binary_seek(binaries->search, (SymbolFile){.path = path, build_id});
        *index = (uint32_t)binaries->files.count;
        *VEC_ADD(binaries->search->arena, &binaries->files) = found;
    }
    return binaries->files.at[*index];
}

const ElfFile *binary_elf(const Binary *binary) { return binary->elf; }

uint64_t binary_address_in_file(const Binary *binary, uint64_t offset) {
    if (!binary->elf) return offset;
    VEC_EACH(const Segment, segment, binary->elf->segments) {
        if (offset - segment->offset < segment->size) return offset - segment->offset + segment->address;
    }
    return binary_address_in_image(binary, offset);
}

uint64_t binary_address_in_image(const Binary *binary, uint64_t offset) {
    const Segment *first = binary->elf && binary->elf->segments.count ? binary->elf->segments.at : NULL;
    return offset + (first ? first->address - first->offset : 0);
}

const char *binary_build_id(const Binary *binary) { return binary->elf ? binary->elf->build_id : ""; }

void binary_expect(Binary *binary, uint64_t address) {
    if (binary->elf) *VEC_ADD(binary->search->arena, &binary->expected) = address;
}

static void binary_prepare(void *binaries, size_t index) {
    Binary *binary = ((Binary **)binaries)[index];
    SourceFrameVec frames = {0};
    binary_function(binary, 0, &(ListedFunction){0});
    for (size_t i = 0; i < binary->expected.count && binary->has_dwarf && !binary->search->skips_debug_info;
         i++, frames.count = 0)
        elf_file_frames(binary->elf, binary->expected.at[i], &frames);
}

void binaries_prepare(Binaries *binaries, unsigned jobs) {
    Arena *arena = binaries->search->arena;
    VEC(Binary *) wanted = {0};
    for (int has_dwarf = true; has_dwarf >= false; has_dwarf--) /* the long ones first */
        VEC_EACH(Binary *const, binary, binaries->files) {
            if (*binary && (*binary)->expected.count > 0 && (*binary)->has_dwarf == has_dwarf)
                *VEC_ADD(arena, &wanted) = *binary;
        }
    pipeline_each(arena, jobs, wanted.count, binary_prepare, wanted.at);
}

bool binary_function(Binary *binary, uint64_t address, ListedFunction *function) {
    enum { MOST_UNSIZED_BYTES = 256 };
    if (!binary->is_listed) elf_file_list_functions(binary->elf, &binary->functions);
    binary->is_listed = true;
    const ListedFunction *found = function_list_find(&binary->functions, address);
    uint64_t start = 0, size = 0;
    bool has_bounds =
        !(found && found->size) && binary->elf && elf_file_function_bounds(binary->elf, address, &start, &size);
    /* A label with no size does not reach into the next function. */
    if (found && !found->size &&
        (has_bounds ? found->key < function_key(start)
                    : (uint64_t)(function_key(address) - found->key) >= MOST_UNSIZED_BYTES))
        found = NULL;
    *function = found ? *found : (ListedFunction){function_key(start), size};
    if (!function->size && has_bounds) function->size = size - (uint64_t)(function->key - function_key(start));
    return found || has_bounds;
}

UnnamedCode binary_frames(Binary *binary, uint64_t address, bool with_lines, SourceFrameVec *frames) {
    const SymbolSearch *search = binary->search;
    if (with_lines && !binary->elf) stored_lines_find(&binary->stored, address, frames);
    const char *fault = with_lines && binary->has_dwarf ? elf_file_frames(binary->elf, address, frames) : NULL;
    binary->has_given_lines |= frames->count > 0;
    if (fault) search_note_fault(search, binary->outcome, fault);
    if (fault && binary->outcome != NONE)
        search->trace->symbol_search.has_lines[binary->outcome] = binary->has_given_lines;
    /* The symbol table's name for the function itself is the one that other profilers show. */
    ListedFunction function;
    bool is_known = binary_function(binary, address, &function);
    if (function.name.size > 0 && frames->count == 0) *VEC_ADD(search->arena, frames) = (SourceFrame){0};
    /* A compiler may also inline the start of a function into itself. */
    for (size_t i = 0; function.name.size > 0 && i < frames->count; i++)
        if (i + 1 == frames->count || (bytes_equal(frames->at[i].function, frames->at[frames->count - 1].function) &&
                                       !bytes_find(function.name, ".")))
            frames->at[i].function = function.name;
    if (frames->count > 0 && frames->at[frames->count - 1].function.size > 0) return (UnnamedCode){0};
    if (!binary->has_gaps && !search->is_quiet)
        health_note_once(search->trace, search->source, HEALTH_STRIPPED_BINARY, binary->path,
                         text_file_name(trace_text(search->trace, binary->path)));
    binary->has_gaps = true;
    return (UnnamedCode){is_known, (uint64_t)function_key((uint64_t)function.key)};
}

UnwindRules *binary_unwind_rules(Binary *binary, uint64_t address) {
    if (!binary->elf) return NULL;
    uint32_t *index = map_at(&binary->rule_indexes, 0, address);
    if (*index != NONE) return binary->rules.at[*index];
    *index = (uint32_t)binary->rules.count;
    return *VEC_ADD(binary->search->arena, &binary->rules) = elf_file_unwind_rules(binary->elf, address);
}
