#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>

#include "base/cursor.h"
#include "base/limits.h"
#include "os/file.h"
#include "symbols/libdw/elf_stubs.h"

const bool reads_elf_files = true;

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

/* libdw's own search would ask the servers of DEBUGINFOD_URLS about every module. It also calls this for the file that
 * dwz has moved shared parts to, which it then finds by itself. */
static int debug_file_open(Dwfl_Module *module, void **file, UNUSED const char *name, UNUSED Dwarf_Addr base,
                           UNUSED const char *path, UNUSED const char *link, UNUSED GElf_Word crc, char **found) {
    const char *debug_path = ((const ElfFile *)*file)->debug_path;
    Dwarf_Addr bias;
    dwfl_module_info(module, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
    if (!debug_path || bias != (Dwarf_Addr)-1) return -1;
    *found = strdup(debug_path);
    return (int)os_file_open(debug_path);
}

/* Returns how many bytes its compressed sections unpack to. */
static uint64_t sections_survey(ElfFile *file, Elf *elf) {
    size_t names;
    uint64_t unpacked_bytes = 0;
    GElf_Shdr about;
    GElf_Chdr packing;
    if (elf_getshdrstrndx(elf, &names) != 0) return 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &about);) {
        const char *name = elf_strptr(elf, names, about.sh_name);
        file->has_symtab |= about.sh_type == SHT_SYMTAB;
        file->has_dwarf |= name && about.sh_type != SHT_NOBITS && text_ends_with(name, "debug_info");
        if ((about.sh_flags & SHF_COMPRESSED) && gelf_getchdr(section, &packing))
            unpacked_bytes += MIN(packing.ch_size, SYMBOL_FILE_MOST_BYTES + 1);
    }
    return unpacked_bytes;
}

/* A debug file keeps its segments but not their places in the program's file. Linkers put each at the first place after
 * the one before that agrees with its address in the page. */
static void segments_read(ElfFile *file, Elf *elf) {
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        Cursor image = cursor_of(file->image);
        cursor_skip(&image, header.p_offset);
        if (header.p_type == PT_GNU_EH_FRAME) file->eh_frame_header = cursor_bytes(&image, header.p_filesz);
        if (header.p_type != PT_LOAD) continue;
        Segment segment = {header.p_offset, header.p_filesz, header.p_vaddr};
        if (header.p_filesz < header.p_memsz && !(header.p_flags & PF_W)) {
            const Segment *before = file->segments.count ? &file->segments.at[file->segments.count - 1] : NULL;
            uint64_t end = before ? before->offset + before->size : 0;
            segment.offset = end + (header.p_vaddr - end) % MAX(header.p_align, 1);
            segment.size = header.p_memsz;
        }
        *VEC_ADD(file->arena, &file->segments) = segment;
    }
}

const char *elf_file_open(Arena *arena, const char *path, ElfFile *file) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = debug_file_open,
                                             .section_address = dwfl_offline_section_address};
    void **session = arena_defer(arena, session_close), **context;
    if (!(*session = dwfl_begin(&callbacks))) guard_raise_exhausted();
    Dwfl_Module *module = dwfl_report_elf(*session, path, path, -1, 0, true);
    dwfl_report_end(*session, NULL, NULL);
    Elf *elf = module ? dwfl_module_getelf(module, &(GElf_Addr){0}) : NULL;
    if (!elf) return "cannot be read as an ELF file";
    *file = (ElfFile){arena, path, module, build_id_of(arena, module)};
    dwfl_module_info(module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
    *context = file;
    file->debug_link = dwelf_elf_gnu_debuglink(elf, &file->debug_crc);
    file->image.at = (const uint8_t *)elf_rawfile(elf, &file->image.size);
    segments_read(file, elf);
    elf_cntl(elf, ELF_C_FDREAD);
    return sections_survey(file, elf) > SYMBOL_FILE_MOST_BYTES ? "unpacks to more than a symbol file may" : NULL;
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
    function_list_finish(arena, functions);
    elf_stubs_add(arena, dwfl_module_getelf(file->module, &(GElf_Addr){0}), functions);
    function_list_finish(arena, functions);
}

uint64_t elf_file_variable(const ElfFile *file, const char *name) {
    for (int i = 1, count = dwfl_module_getsymtab(file->module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *found = dwfl_module_getsym_info(file->module, i, &symbol, &address, NULL, NULL, NULL);
        if (found && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && strcmp(found, name) == 0) return address;
    }
    return 0;
}

static uint64_t address_of(const ElfFile *file, const uint8_t *at) {
    uint64_t offset = (uint64_t)(at - file->image.at);
    VEC_EACH(const Segment, segment, file->segments) {
        if (offset - segment->offset < segment->size) return offset - segment->offset + segment->address;
    }
    return 0;
}

/* .eh_frame_hdr lists each function's start and its entry in .eh_frame, as 32-bit distances from the header. The entry
 * has the start again, and the size. libdw gives only the bounds of a row of rules. */
bool elf_file_function_bounds(const ElfFile *file, uint64_t address, uint64_t *start, uint64_t *size) {
    enum { USUAL_ENCODINGS = 0x3b031b01, PAIR_BYTES = 8, START_AT = 8 };
    Cursor in = cursor_of(file->eh_frame_header);
    if (cursor_u32(&in) != USUAL_ENCODINGS) return false;
    cursor_skip(&in, 4);
    Bytes table = cursor_bytes(&in, (size_t)cursor_u32(&in) * PAIR_BYTES);
    uint64_t base = address_of(file, file->eh_frame_header.at);
    size_t after = 0;
    for (size_t high = table.size / PAIR_BYTES; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (base + (uint64_t)(int32_t)load_u32(table.at + middle * PAIR_BYTES) <= address)
            after = middle + 1;
        else
            high = middle;
    }
    if (after == 0) return false;
    const uint8_t *pair = table.at + (after - 1) * PAIR_BYTES;
    uint64_t distance = (uint64_t)(int32_t)load_u32(pair + 4) + START_AT;
    in = cursor_of(file->image);
    cursor_skip(&in, (uint64_t)(file->eh_frame_header.at - file->image.at) + distance);
    *start = base + distance + (uint64_t)(int32_t)cursor_u32(&in);
    *size = cursor_u32(&in);
    return *start == base + (uint64_t)(int32_t)load_u32(pair) && address - *start < *size;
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
