#include "symbols/elf_file.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>

#include "base/text.h"

static void session_close(void *session) { dwfl_end(session); }

static const char *build_id_of(Arena *arena, Dwfl_Module *module) {
    const unsigned char *bytes;
    GElf_Addr address;
    dwfl_module_getelf(module, &address);
    int size = dwfl_module_build_id(module, &bytes, &address);
    Text id = {.arena = arena};
    if (size > 0) text_add_hex(&id, (Bytes){bytes, (size_t)size});
    return text_string(&id);
}

const char *elf_file_open(Arena *arena, const char *path, ElfFile *file) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    void **session = arena_defer(arena, session_close);
    if (!(*session = dwfl_begin(&callbacks))) guard_raise_exhausted();
    Dwfl_Module *module = dwfl_report_elf(*session, path, path, -1, 0, true);
    dwfl_report_end(*session, NULL, NULL);
    if (!module) return "cannot be read as an ELF file";
    *file = (ElfFile){arena, module, build_id_of(arena, module)};
    Elf *elf = dwfl_module_getelf(module, &(GElf_Addr){0});
    GElf_Phdr segment;
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            *VEC_ADD(arena, &file->segments) = (Segment){segment.p_offset, segment.p_filesz, segment.p_vaddr};
    elf_cntl(elf, ELF_C_FDREAD);
    return NULL;
}

/* Linkers leave the stubs for calls into libraries without symbols, and often the entry point. */
static void unlisted_add(const ElfFile *file, FunctionList *functions) {
    Arena *arena = file->arena;
    Elf *elf = dwfl_module_getelf(file->module, &(GElf_Addr){0});
    GElf_Ehdr header;
    GElf_Shdr about;
    size_t names;
    if (!elf || !gelf_getehdr(elf, &header) || elf_getshdrstrndx(elf, &names) != 0) return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &about);) {
        const char *name = elf_strptr(elf, names, about.sh_name);
        /* Older linkers give a library the start of its code as an entry point. */
        if (header.e_entry > about.sh_addr && header.e_entry - about.sh_addr < about.sh_size &&
            (about.sh_flags & SHF_EXECINSTR))
            *VEC_ADD(arena, functions) = (ListedFunction){function_key(header.e_entry), 0, bytes_of("_start")};
        if (name && text_starts_with(name, ".plt"))
            *VEC_ADD(arena, functions) = (ListedFunction){function_key(about.sh_addr), about.sh_size, bytes_of("@plt")};
    }
}

/* libdw's own lookup goes through every symbol each time. */
void elf_file_list_functions(const ElfFile *file, FunctionList *functions) {
    Arena *arena = file->arena;
    for (int i = 1, count = dwfl_module_getsymtab(file->module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(file->module, i, &symbol, &address, NULL, NULL, NULL);
        if (!name || !*name || symbol.st_shndx == SHN_UNDEF) continue;
        int type = GELF_ST_TYPE(symbol.st_info), binding = GELF_ST_BIND(symbol.st_info);
        bool is_label = type == STT_NOTYPE && *name != '$' && *name != '.' && symbol.st_shndx != SHN_ABS;
        if (type != STT_FUNC && type != STT_GNU_IFUNC && !(is_label && binding != STB_LOCAL)) continue;
        *VEC_ADD(arena, functions) = (ListedFunction){function_key(address), symbol.st_size, bytes_of(name),
                                                      binding == STB_WEAK    ? BINDS_WEAKLY
                                                      : binding == STB_LOCAL ? BINDS_LOCALLY
                                                                             : BINDS_GLOBALLY};
    }
    unlisted_add(file, functions);
    function_list_finish(arena, functions);
}

UnwindRules *elf_file_unwind_rules(const ElfFile *file, uint64_t address) {
    void **held = arena_defer(file->arena, free);
    Dwarf_Frame *frame = NULL;
    for (int is_debug = false; is_debug <= true && !frame; is_debug++) {
        Dwarf_Addr bias;
        Dwarf_CFI *rules = (is_debug ? dwfl_module_dwarf_cfi : dwfl_module_eh_cfi)(file->module, &bias);
        if (!rules || dwarf_cfi_addrframe(rules, address - bias, &frame) != 0) frame = NULL;
    }
    return *held = frame;
}
