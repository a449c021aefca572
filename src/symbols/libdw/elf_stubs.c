#include "symbols/libdw/elf_stubs.h"

#include <gelf.h>

#include "base/map.h"
#include "base/text.h"

typedef struct {
    Arena *arena;
    Elf *elf;
    unsigned machine;
    Map slots; /* by the address of a slot of the global offset table: into `targets` */
    VEC(Bytes) targets;
} Stubs;

/* A slot is for a symbol, or for what the resolver function at its addend picks. */
static void slots_read(Stubs *self, Elf_Scn *section, const GElf_Shdr *about, const FunctionList *functions) {
    Elf_Scn *table = elf_getscn(self->elf, about->sh_link);
    GElf_Shdr of_table = {0};
    gelf_getshdr(table, &of_table);
    Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        uint64_t type = GELF_R_TYPE(relocation.r_info), index = GELF_R_SYM(relocation.r_info);
        GElf_Sym symbol;
        const char *name = index && gelf_getsym(symbols, (int)index, &symbol)
                               ? elf_strptr(self->elf, of_table.sh_link, symbol.st_name)
                               : NULL;
        const ListedFunction *resolver =
            type == (self->machine == EM_AARCH64 ? R_AARCH64_IRELATIVE : R_X86_64_IRELATIVE)
                ? function_list_find(functions, (uint64_t)relocation.r_addend)
                : NULL;
        if (!name && !(resolver && resolver->key == function_key((uint64_t)relocation.r_addend))) continue;
        *map_at(&self->slots, 0, relocation.r_offset) = (uint32_t)self->targets.count;
        *VEC_ADD(self->arena, &self->targets) = name ? bytes_of(name) : resolver->name;
    }
}

/* Returns the slot that a stub jumps through, or 0: by `jmp *slot(%rip)`, or by `adrp x16` and `ldr x17`. */
static uint64_t stub_slot(const Stubs *self, Bytes code, uint64_t address) {
    for (size_t at = 0; self->machine == EM_X86_64 && at + 6 <= code.size; at++)
        if (load_u16(code.at + at) == 0x25ff) return address + at + 6 + (uint64_t)(int32_t)load_u32(code.at + at + 2);
    for (size_t at = 0; self->machine == EM_AARCH64 && at + 8 <= code.size; at += 4) {
        uint32_t adrp = load_u32(code.at + at), ldr = load_u32(code.at + at + 4);
        if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211) continue;
        int64_t pages = (int32_t)((adrp >> 5 & 0x7ffff) << 13 | (adrp >> 29 & 3) << 11) >> 11;
        return (((address + at) >> 12) + (uint64_t)pages) * 4096 + (uint64_t)(ldr >> 10 & 0xfff) * 8;
    }
    return 0;
}

static void section_add(Stubs *self, Elf_Scn *section, const GElf_Shdr *about, FunctionList *functions) {
    enum { USUAL_STUB_BYTES = 16 };
    const Elf_Data *data = elf_getdata(section, NULL);
    size_t step = about->sh_entsize == 8 ? 8 : USUAL_STUB_BYTES;
    *VEC_ADD(self->arena, functions) = (ListedFunction){function_key(about->sh_addr), about->sh_size, bytes_of("@plt")};
    for (size_t at = 0; data && data->d_buf && at + step <= data->d_size; at += step) {
        uint64_t address = about->sh_addr + at;
        uint32_t index = map_get(&self->slots, 0, stub_slot(self, (Bytes){(uint8_t *)data->d_buf + at, step}, address));
        Bytes target = index == NONE ? bytes_of("") : self->targets.at[index];
        const char *name =
            text_format(self->arena, "%.*s@plt", (int)strcspn((const char *)target.at, "@"), (const char *)target.at);
        *VEC_ADD(self->arena, functions) = (ListedFunction){function_key(address), step, bytes_of(name)};
    }
}

void elf_stubs_add(Arena *arena, Elf *elf, FunctionList *functions) {
    GElf_Ehdr header;
    GElf_Shdr about;
    size_t names;
    if (!elf || !gelf_getehdr(elf, &header) || elf_getshdrstrndx(elf, &names) != 0) return;
    Stubs self = {arena, elf, header.e_machine, {arena}};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &about);)
        if (about.sh_type == SHT_RELA && (about.sh_flags & SHF_ALLOC)) slots_read(&self, section, &about, functions);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &about);) {
        const char *name = elf_strptr(elf, names, about.sh_name);
        /* Older linkers give a library the start of its code as an entry point. */
        if (header.e_entry > about.sh_addr && header.e_entry - about.sh_addr < about.sh_size &&
            (about.sh_flags & SHF_EXECINSTR))
            *VEC_ADD(arena, functions) = (ListedFunction){function_key(header.e_entry), 0, bytes_of("_start")};
        if (name && (text_starts_with(name, ".plt") || strcmp(name, ".iplt") == 0))
            section_add(&self, section, &about, functions);
    }
}
