#include "symbols/binaries.h"

#include <stdlib.h>

#include "base/folder.h"
#include "base/lines.h"
#include "base/number.h"
#include "model/health.h"
#include "os/file.h"
#include "symbols/stored_names.h"

struct Binary {
    const SymbolSearch *search;
    Str path;
    ElfFile elf; /* all zeros if only its stored names are there */
    FunctionList functions;
    bool is_listed, has_gaps;
    Map rule_indexes; /* by address */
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

/* Old versions of perf pad a short id with zeros. */
static bool build_id_agrees(const char *id, const char *wanted) {
    size_t size = strlen(id);
    return !*wanted ||
           (size > 0 && text_starts_with(wanted, id) && strspn(wanted + size, "0") == strlen(wanted + size));
}

static Binary *binary_new(const SymbolSearch *search, Str path, ElfFile elf) {
    Binary *binary = ARENA_NEW(search->arena, Binary);
    *binary = (Binary){search, path, elf, .is_listed = !elf.module, .rule_indexes.arena = search->arena};
    return binary;
}

/* `offset size name`, by the place in the file, which then serves as the address. */
static Binary *binary_of_stored(const SymbolSearch *search, Str path, Bytes names) {
    Arena *arena = search->arena;
    Binary *binary = binary_new(search, path, (ElfFile){0});
    Lines lines = lines_of(names);
    for (Bytes line; lines_next(&lines, &line);) {
        uint64_t offset, size;
        if (parse_hex(word_take(&line), &offset) && parse_hex(word_take(&line), &size))
            *VEC_ADD(arena, &binary->functions) = (ListedFunction){function_key(offset), size, bytes_trim(line)};
    }
    function_list_finish(arena, &binary->functions);
    return binary;
}

static bool is_newer(const char *path, const char *other) {
    FileStamp a, b;
    return file_stamp(path, &a) && file_stamp(other, &b) && a.changed_ns > b.changed_ns;
}

static Binary *binary_seek(const SymbolSearch *search, Str path_id, const char *id) {
    Arena *arena = search->arena;
    const char *path = trace_text(search->trace, path_id), *folder = search->folder, *home = getenv("HOME"),
               *by_id = strlen(id) > 2 ? text_format(arena, ".build-id/%.2s/%s", id, id + 2) : NULL;
    const SideFile *stored = trace_side_file(search->trace, search->source, stored_names_of_file(arena, path, id));
    bool is_trusted = !stored && (*id || search->origin == TRACED_HERE);
    if (stored) home = NULL;
    const char *const places[] = {folder && by_id ? text_format(arena, "%s/%s/elf", folder, by_id) : NULL,
                                  folder ? text_format(arena, "%s/%s", folder, path) : NULL,
                                  folder ? text_format(arena, "%s/%s", folder, text_file_name(path)) : NULL,
                                  folder && by_id ? text_format(arena, "%s/%s.debug", folder, by_id) : NULL,
                                  is_trusted ? path : NULL,
                                  home && by_id ? text_format(arena, "%s/.debug/%s/elf", home, by_id) : NULL,
                                  home && by_id ? text_format(arena, "%s/.debug/%s/vdso", home, by_id) : NULL};
    const char *why =
        text_format(arena,
                    *path == '['                         ? "%s is not in perf's cache"
                    : is_trusted                         ? "%s is not on this machine"
                    : search->origin == TRACED_ELSEWHERE ? "%s ran on another machine and has no build id"
                                                         : "%s has no build id, and is not in that folder",
                    path);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (!places[i] || !os_is_file(places[i])) continue;
        if (!*id && places[i] == path && is_newer(path, search->trace->blobs.at[search->source].name)) {
            why = text_format(arena, "%s has no build id in the trace, and has changed since that was saved", path);
            continue;
        }
        ElfFile elf;
        const char *fault = elf_file_open(arena, places[i], &elf);
        if (!fault && build_id_agrees(elf.build_id, id)) return binary_new(search, path_id, elf);
        why = text_format(arena, "%s %s", places[i], fault ? fault : "is not the build that was traced");
    }
    if (stored) return binary_of_stored(search, path_id, stored->bytes);
    if (!search->is_quiet) health_note_once(search->trace, search->source, HEALTH_MISSING_BINARY, path_id, why);
    return NULL;
}

Binary *binaries_find(Binaries *binaries, Str path, Str build_id) {
    uint32_t *index = map_at(&binaries->indexes, path, build_id);
    if (*index == NONE) {
        Binary *found = binary_seek(binaries->search, path, trace_text(binaries->search->trace, build_id));
        *index = (uint32_t)binaries->files.count;
        *VEC_ADD(binaries->search->arena, &binaries->files) = found;
    }
    return binaries->files.at[*index];
}

uint64_t binary_address_in_file(const Binary *binary, uint64_t offset) {
    VEC_EACH(const Segment, segment, binary->elf.segments) {
        if (offset - segment->offset < segment->size) return offset - segment->offset + segment->address;
    }
    return binary_address_in_image(binary, offset); /* a debug file keeps its segments, but not their contents */
}

uint64_t binary_address_in_image(const Binary *binary, uint64_t offset) {
    const Segment *first = binary->elf.segments.at;
    return offset + (binary->elf.segments.count ? first->address - first->offset : 0);
}

const char *binary_build_id(const Binary *binary) { return binary->elf.module ? binary->elf.build_id : ""; }

const ListedFunction *binary_function(Binary *binary, uint64_t address) {
    enum { MOST_UNSIZED_BYTES = 256 };
    const SymbolSearch *search = binary->search;
    if (!binary->is_listed) elf_file_list_functions(&binary->elf, &binary->functions);
    binary->is_listed = true;
    const ListedFunction *found = function_list_find(&binary->functions, address);
    if (found && (found->size || (uint64_t)(function_key(address) - found->key) < MOST_UNSIZED_BYTES)) return found;
    if (!binary->has_gaps && !search->is_quiet)
        health_note_once(search->trace, search->source, HEALTH_STRIPPED_BINARY, binary->path,
                         text_file_name(trace_text(search->trace, binary->path)));
    binary->has_gaps = true;
    return NULL;
}

Bytes binary_name(Binary *binary, uint64_t address) {
    const ListedFunction *found = binary_function(binary, address);
    return found ? found->name : (Bytes){0};
}

UnwindRules *binary_unwind_rules(Binary *binary, uint64_t address) {
    if (!binary->elf.module) return NULL;
    uint32_t *index = map_at(&binary->rule_indexes, 0, address);
    if (*index != NONE) return binary->rules.at[*index];
    *index = (uint32_t)binary->rules.count;
    return *VEC_ADD(binary->search->arena, &binary->rules) = elf_file_unwind_rules(&binary->elf, address);
}
