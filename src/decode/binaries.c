#include "decode/binaries.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>

#include "base/folder.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/system.h"
#include "decode/files/manifest.h"

struct Binary {
    Binaries *all;
    Str path;
    Dwfl_Module *module; /* NULL if only its stored names are there */
    VEC(GElf_Phdr) segments;
    FunctionList functions;
    bool is_listed, has_gaps;
};

struct Binaries {
    Pass *pass;
    bool is_foreign;
    Map indexes; /* by path and build id */
    VEC(Binary *) files;
    Map frame_indexes; /* by file and address */
    VEC(Dwarf_Frame *) frames;
};

Binaries *binaries_new(Pass *pass, bool is_foreign) {
    Binaries *binaries = ARENA_NEW(pass->arena, Binaries);
    *binaries = (Binaries){pass, is_foreign, {pass->arena}, .frame_indexes.arena = pass->arena};
    return binaries;
}

bool path_is_file(Bytes path) {
    static const char *const nameless[] = {"//anon", "/dev/zero", "/anon_hugepage", "/memfd:", "/SYSV"};
    for (size_t i = 0; i < COUNT_OF(nameless); i++)
        if (bytes_start_with(path, bytes_of(nameless[i]))) return false;
    return bytes_start_with(path, bytes_of("/")) || bytes_are(path, "[vdso]");
}

bool path_is_binary(Bytes path) { return path_is_file(path) && !bytes_cut_suffix(&path, ".dll"); }

static void close_session(void *session) { dwfl_end(session); }

static const char *build_id_of(Arena *arena, Dwfl_Module *module) {
    const unsigned char *bytes;
    GElf_Addr address;
    dwfl_module_getelf(module, &address);
    int size = dwfl_module_build_id(module, &bytes, &address);
    Text id = {.arena = arena};
    if (size > 0) text_add_hex(&id, (Bytes){bytes, (size_t)size});
    return text_string(&id);
}

/* Old versions of perf pad a short id with zeros. */
static bool build_id_agrees(Arena *arena, Dwfl_Module *module, const char *wanted) {
    const char *id = build_id_of(arena, module);
    size_t size = strlen(id);
    return !*wanted ||
           (size > 0 && text_starts_with(wanted, id) && strspn(wanted + size, "0") == strlen(wanted + size));
}

/* Separate debug files are found by build id, on this machine only. */
static Dwfl_Module *module_open(Arena *arena, const char *path) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    void **session = arena_defer(arena, close_session);
    if (!(*session = dwfl_begin(&callbacks))) return NULL;
    Dwfl_Module *module = dwfl_report_elf(*session, path, path, -1, 0, true);
    dwfl_report_end(*session, NULL, NULL);
    return module;
}

static Binary *binary_new(Binaries *binaries, Str path, Dwfl_Module *module) {
    Arena *arena = binaries->pass->arena;
    Binary *binary = ARENA_NEW(arena, Binary);
    *binary = (Binary){binaries, path, module};
    Elf *elf = dwfl_module_getelf(module, &(GElf_Addr){0});
    GElf_Phdr segment;
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD) *VEC_ADD(arena, &binary->segments) = segment;
    elf_cntl(elf, ELF_C_FDREAD);
    return binary;
}

/* `offset size name`, by the place in the file, which then serves as the address. */
static Binary *binary_of_stored(Binaries *binaries, Str path, Bytes names) {
    Arena *arena = binaries->pass->arena;
    Binary *binary = ARENA_NEW(arena, Binary);
    *binary = (Binary){binaries, path, .is_listed = true};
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

static Binary *binary_seek(Binaries *binaries, Str path_id, const char *id) {
    Pass *pass = binaries->pass;
    Arena *arena = pass->arena;
    const char *path = trace_text(pass->trace, path_id), *folder = pass->options->symbol_folder, *home = getenv("HOME"),
               *by_id = strlen(id) > 2 ? text_format(arena, ".build-id/%.2s/%s", id, id + 2) : NULL;
    const SideFile *stored = trace_side_file(pass->trace, pass->source, stored_names_of_file(arena, path, id));
    bool is_trusted = !stored && (*id || !binaries->is_foreign);
    if (stored) home = NULL;
    const char *const places[] = {folder && by_id ? text_format(arena, "%s/%s/elf", folder, by_id) : NULL,
                                  folder ? text_format(arena, "%s/%s", folder, path) : NULL,
                                  folder ? text_format(arena, "%s/%s", folder, text_file_name(path)) : NULL,
                                  folder && by_id ? text_format(arena, "%s/%s.debug", folder, by_id) : NULL,
                                  is_trusted ? path : NULL,
                                  home && by_id ? text_format(arena, "%s/.debug/%s/elf", home, by_id) : NULL,
                                  home && by_id ? text_format(arena, "%s/.debug/%s/vdso", home, by_id) : NULL};
    const char *why = text_format(arena,
                                  *path == '[' ? "%s is not in perf's cache"
                                  : is_trusted ? "%s is not on this machine"
                                               : "%s ran on another machine and has no build id",
                                  path);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (!places[i] || !system_is_file(places[i])) continue;
        if (!*id && places[i] == path && is_newer(path, pass->blob->name)) {
            why = text_format(arena, "%s has no build id in the trace, and has changed since that was saved", path);
            continue;
        }
        Dwfl_Module *module = module_open(arena, places[i]);
        if (module && build_id_agrees(arena, module, id)) return binary_new(binaries, path_id, module);
        why = text_format(arena, module ? "%s is not the build that was traced" : "%s cannot be read as an ELF file",
                          places[i]);
    }
    if (stored) return binary_of_stored(binaries, path_id, stored->bytes);
    health_note_once(pass->trace, pass->source, HEALTH_MISSING_BINARY, path_id, why);
    return NULL;
}

Binary *binaries_find(Binaries *binaries, Str path, Str build_id) {
    uint32_t *index = map_at(&binaries->indexes, path, build_id);
    if (*index == NONE) {
        Binary *found = binary_seek(binaries, path, trace_text(binaries->pass->trace, build_id));
        *index = (uint32_t)binaries->files.count;
        *VEC_ADD(binaries->pass->arena, &binaries->files) = found;
    }
    return binaries->files.at[*index];
}

uint64_t binary_address_in_file(const Binary *binary, uint64_t offset) {
    for (size_t i = 0; i < binary->segments.count; i++) {
        const GElf_Phdr *segment = &binary->segments.at[i];
        if (offset - segment->p_offset < segment->p_filesz) return offset - segment->p_offset + segment->p_vaddr;
    }
    return binary_address_in_image(binary, offset); /* a debug file keeps its segments, but not their contents */
}

uint64_t binary_address_in_image(const Binary *binary, uint64_t offset) {
    return offset + (binary->segments.count ? binary->segments.at->p_vaddr - binary->segments.at->p_offset : 0);
}

/* Linkers leave the stubs for calls into libraries without symbols, and often the entry point. */
static void unlisted_add(Binary *binary) {
    Arena *arena = binary->all->pass->arena;
    Elf *elf = dwfl_module_getelf(binary->module, &(GElf_Addr){0});
    GElf_Ehdr header;
    GElf_Shdr about;
    size_t names;
    if (!elf || !gelf_getehdr(elf, &header) || elf_getshdrstrndx(elf, &names) != 0) return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &about);) {
        const char *name = elf_strptr(elf, names, about.sh_name);
        /* Older linkers give a library the start of its code as an entry point. */
        if (header.e_entry > about.sh_addr && header.e_entry - about.sh_addr < about.sh_size &&
            (about.sh_flags & SHF_EXECINSTR))
            *VEC_ADD(arena, &binary->functions) = (ListedFunction){function_key(header.e_entry), 0, bytes_of("_start")};
        if (name && text_starts_with(name, ".plt"))
            *VEC_ADD(arena, &binary->functions) =
                (ListedFunction){function_key(about.sh_addr), about.sh_size, bytes_of("@plt")};
    }
}

/* libdw's own lookup goes through every symbol each time. */
static void functions_list(Binary *binary) {
    Arena *arena = binary->all->pass->arena;
    for (int i = 1, count = dwfl_module_getsymtab(binary->module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(binary->module, i, &symbol, &address, NULL, NULL, NULL);
        if (!name || !*name || symbol.st_shndx == SHN_UNDEF) continue;
        int type = GELF_ST_TYPE(symbol.st_info), binding = GELF_ST_BIND(symbol.st_info);
        bool is_label = type == STT_NOTYPE && *name != '$' && *name != '.' && symbol.st_shndx != SHN_ABS;
        if (type != STT_FUNC && type != STT_GNU_IFUNC && !(is_label && binding != STB_LOCAL)) continue;
        *VEC_ADD(arena, &binary->functions) = (ListedFunction){function_key(address), symbol.st_size, bytes_of(name),
                                                               binding == STB_WEAK    ? BINDS_WEAKLY
                                                               : binding == STB_LOCAL ? BINDS_LOCALLY
                                                                                      : BINDS_GLOBALLY};
    }
    unlisted_add(binary);
    function_list_finish(arena, &binary->functions);
    binary->is_listed = true;
}

const char *binary_build_id(const Binary *binary) { return build_id_of(binary->all->pass->arena, binary->module); }

const ListedFunction *binary_function(Binary *binary, uint64_t address) {
    enum { MOST_UNSIZED_BYTES = 256 };
    Pass *pass = binary->all->pass;
    if (!binary->is_listed) functions_list(binary);
    const ListedFunction *found = function_list_find(&binary->functions, address);
    if (found && (found->size || (uint64_t)(function_key(address) - found->key) < MOST_UNSIZED_BYTES)) return found;
    if (!binary->has_gaps)
        health_note_once(pass->trace, pass->source, HEALTH_STRIPPED_BINARY, binary->path,
                         text_file_name(trace_text(pass->trace, binary->path)));
    binary->has_gaps = true;
    return NULL;
}

Bytes binary_name(Binary *binary, uint64_t address) {
    const ListedFunction *found = binary_function(binary, address);
    return found ? found->name : (Bytes){0};
}

Dwarf_Frame *binary_frame(Binary *binary, uint64_t address) {
    Binaries *all = binary->all;
    uint32_t *index = map_at(&all->frame_indexes, binary->path, address ^ (uintptr_t)binary << 16);
    if (*index != NONE) return all->frames.at[*index];
    void **held = arena_defer(all->pass->arena, free);
    Dwarf_Frame *frame = NULL;
    for (int is_debug = false; is_debug <= true && !frame && binary->module; is_debug++) {
        Dwarf_Addr bias;
        Dwarf_CFI *rules = (is_debug ? dwfl_module_dwarf_cfi : dwfl_module_eh_cfi)(binary->module, &bias);
        if (!rules || dwarf_cfi_addrframe(rules, address - bias, &frame) != 0) frame = NULL;
    }
    *held = frame;
    *index = (uint32_t)all->frames.count;
    return *VEC_ADD(all->pass->arena, &all->frames) = frame;
}
