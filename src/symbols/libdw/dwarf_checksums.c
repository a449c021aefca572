#include "symbols/libdw/dwarf_checksums.h"

#include <dwarf.h>
#include <gelf.h>

#include "base/cursor.h"

/* libdw has unpacked it in place. */
static Bytes line_section(Elf *elf) {
    size_t names;
    GElf_Shdr about;
    if (elf_getshdrstrndx(elf, &names) != 0) return (Bytes){0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &about);) {
        const char *name = elf_strptr(elf, names, about.sh_name);
        const Elf_Data *data = name && strcmp(name, ".debug_line") == 0 ? elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf) return (Bytes){data->d_buf, data->d_size};
    }
    return (Bytes){0};
}

static Bytes value_take(Cursor *in, uint64_t form) {
    switch (form) {
    case DW_FORM_string: return cursor_utf8z(in);
    case DW_FORM_udata: cursor_varuint(in); return (Bytes){0};
    case DW_FORM_data1: return cursor_bytes(in, 1);
    case DW_FORM_data2: return cursor_bytes(in, 2);
    case DW_FORM_data4:
    case DW_FORM_strp:
    case DW_FORM_line_strp: return cursor_bytes(in, 4);
    case DW_FORM_data8: return cursor_bytes(in, 8);
    case DW_FORM_data16: return cursor_bytes(in, 16);
    default: return cursor_bytes(in, SIZE_MAX);
    }
}

/* Reads the list of folders or of files: the contents and forms of an entry, and then the entries. */
static DigestVec entries_take(Arena *arena, Cursor *in) {
    size_t field_count = cursor_u8(in);
    const Cursor fields = *in;
    for (size_t i = 0; i < 2 * field_count; i++) cursor_varuint(in);
    DigestVec digests = {0};
    for (uint64_t entry = 0, count = cursor_varuint(in); entry < count && field_count > 0 && !in->failed; entry++) {
        Cursor field = fields;
        for (size_t i = 0; i < field_count; i++) {
            uint64_t content = cursor_varuint(&field);
            Bytes value = value_take(in, cursor_varuint(&field));
            if (content == DW_LNCT_MD5) *VEC_AT(arena, &digests, entry) = value;
        }
    }
    return digests;
}

DigestVec dwarf_checksums_read(Arena *arena, Dwarf *dwarf, Dwarf_Die *unit) {
    enum { BYTES_TO_OPCODE_BASE = 11 };
    Dwarf_Word offset;
    if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &(Dwarf_Attribute){0}), &offset) != 0) return (DigestVec){0};
    Cursor section = cursor_of(line_section(dwarf_getelf(dwarf)));
    cursor_skip(&section, offset);
    Cursor in = cursor_take(&section, cursor_u32(&section));
    if (cursor_u16(&in) != 5) return (DigestVec){0};
    cursor_skip(&in, BYTES_TO_OPCODE_BASE);
    cursor_skip(&in, (size_t)cursor_u8(&in) - 1);
    entries_take(arena, &in);
    return entries_take(arena, &in);
}
