/* Inlined calls, files and lines from DWARF. A compilation unit is indexed when an address first falls in it, since
 * libdw's own search walks the unit for each address, and needs .debug_aranges, which clang does not write. */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>

#include "base/limits.h"
#include "os/file.h"
#include "symbols/address_ranges.h"
#include "symbols/elf_file.h"
#include "symbols/libdw/dwarf_checksums.h"

/* A function's code, or one call that was inlined. It comes after the one that it lies in. */
typedef struct {
    Dwarf_Die die;
    uint32_t caller; /* NONE for a function */
} DwarfScope;

typedef struct {
    Dwarf_Die die;      /* that has the line table */
    Dwarf_Die contents; /* which for a skeleton lie in a .dwo file */
    bool is_indexed;
    VEC(DwarfScope) scopes;
    AddressRanges ranges; /* of the scopes */
    Dwarf_Files *files;
    DigestVec digests;
    VEC(SourceFrame) sources; /* by the number of a file: its path and checksum, once they were needed */
} DwarfUnit;

typedef struct DwarfIndex {
    Arena *arena;
    Dwarf *dwarf; /* NULL if it cannot be read */
    Dwarf_Addr bias;
    const char *built; /* the checksum of a file that has no better */
    const char *fault;
    VEC(DwarfUnit) units;
    AddressRanges ranges; /* of the units */
} DwarfIndex;

/* Code that the linker has dropped is left at 0 or 1. Returns whether it has any other. */
static bool ranges_add(Arena *arena, AddressRanges *ranges, Dwarf_Die *die, uint32_t item) {
    size_t before = ranges->count;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (start > 1) address_ranges_add(arena, ranges, start, end, item);
    return ranges->count > before;
}

static DwarfIndex *index_new(const ElfFile *file) {
    DwarfIndex *self = ARENA_NEW(file->arena, DwarfIndex);
    self->arena = file->arena;
    self->built = text_format(file->arena, "before:%" PRId64, os_path_info(file->path).changed_ns);
    if (!(self->dwarf = dwfl_module_getdwarf(file->module, &self->bias)))
        self->fault = text_format(file->arena, "its DWARF cannot be read: %s", dwfl_errmsg(-1));
    DwarfUnit unit = {0};
    uint8_t type;
    for (Dwarf_CU *at = NULL; self->dwarf && dwarf_get_units(self->dwarf, at, &at, NULL, &type, &unit.die, NULL) == 0;)
        if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
            ranges_add(self->arena, &self->ranges, &unit.die, NONE - (uint32_t)self->units.count)) /* the first wins */
            *VEC_ADD(self->arena, &self->units) = unit;
    address_ranges_finish(self->arena, &self->ranges);
    if (self->dwarf && self->units.count == 0) self->fault = "its DWARF describes no code";
    return self;
}

static bool may_hold_code(int tag) {
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
           tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
           tag == DW_TAG_class_type || tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type ||
           tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static void scopes_index(DwarfIndex *self, DwarfUnit *unit) {
    DwarfScope *path = arena_resize(self->arena, NULL, LIMIT_DWARF_DEPTH, sizeof *path);
    path[0].caller = NONE;
    for (size_t depth = dwarf_child(&unit->contents, &path[0].die) == 0; depth > 0;) {
        DwarfScope *at = &path[depth - 1];
        int tag = dwarf_tag(&at->die);
        uint32_t scope = tag == DW_TAG_subprogram ? NONE : at->caller;
        if ((tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine && scope != NONE)) &&
            ranges_add(self->arena, &unit->ranges, &at->die, (uint32_t)unit->scopes.count)) {
            *VEC_ADD(self->arena, &unit->scopes) = (DwarfScope){at->die, scope};
            scope = (uint32_t)unit->scopes.count - 1;
        }
        if (may_hold_code(tag) && depth < LIMIT_DWARF_DEPTH && dwarf_child(&at->die, &at[1].die) == 0)
            path[depth++].caller = scope;
        else
            while (depth > 0 && dwarf_siblingof(&path[depth - 1].die, &path[depth - 1].die) != 0) depth--;
    }
    arena_release(self->arena, path);
    address_ranges_finish(self->arena, &unit->ranges);
}

static void unit_index(DwarfIndex *self, DwarfUnit *unit) {
    uint8_t type = 0;
    unit->is_indexed = true;
    dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &unit->contents, NULL, NULL, NULL);
    if (type != DW_UT_skeleton) unit->contents = unit->die;
    if (unit->contents.addr)
        scopes_index(self, unit);
    else
        self->fault = "a .dwo file of its split DWARF was not found, so inlined calls are missing";
    if (dwarf_getsrcfiles(&unit->die, &unit->files, &(size_t){0}) != 0) unit->files = NULL;
    unit->digests = dwarf_checksums_read(self->arena, self->dwarf, &unit->die);
}

static const char *text_attribute(Dwarf_Die *die, unsigned name) {
    return dwarf_formstring(dwarf_attr_integrate(die, name, &(Dwarf_Attribute){0}));
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise) {
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &(Dwarf_Attribute){0}), &number) == 0 ? number : otherwise;
}

static SourceFrame source_of(DwarfIndex *self, DwarfUnit *unit, size_t file, Dwarf_Word line) {
    const char *path = unit->files ? dwarf_filesrc(unit->files, file, NULL, NULL) : NULL;
    if (!path || strcmp(path, "???") == 0) return (SourceFrame){0};
    SourceFrame *source = VEC_AT(self->arena, &unit->sources, file);
    if (!source->file) {
        const char *folder = *path == '/' ? NULL : text_attribute(&unit->die, DW_AT_comp_dir);
        bool has_folder = !folder || !*folder || (text_starts_with(path, folder) && path[strlen(folder)] == '/');
        source->file = has_folder ? path : text_format(self->arena, "%s/%s", folder, path);
        Bytes digest = file < unit->digests.count ? unit->digests.at[file] : (Bytes){0};
        source->checksum = digest.size ? checksum_text(self->arena, "md5", digest) : self->built;
    }
    source->line = (uint32_t)MIN(line, INT32_MAX);
    return *source;
}

static Bytes function_of(Dwarf_Die *die) {
    static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    const char *name = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !name; i++) name = text_attribute(die, names[i]);
    return name ? bytes_of(name) : (Bytes){0};
}

const char *elf_file_frames(ElfFile *file, uint64_t address, SourceFrameVec *frames) {
    if (!file->dwarf) file->dwarf = index_new(file);
    DwarfIndex *self = file->dwarf;
    address -= self->bias;
    const AddressRange *range = address_ranges_find(&self->ranges, address);
    if (!range) return self->fault;
    DwarfUnit *unit = &self->units.at[NONE - range->item];
    if (!unit->is_indexed) unit_index(self, unit);
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    size_t number;
    int line;
    SourceFrame frame = row && dwarf_line_file(row, &(Dwarf_Files *){0}, &number) == 0 && dwarf_lineno(row, &line) == 0
                            ? source_of(self, unit, number, (uint32_t)line)
                            : (SourceFrame){0};
    range = address_ranges_find(&unit->ranges, address);
    if (!range && frame.file) *VEC_ADD(self->arena, frames) = frame;
    for (uint32_t scope = range ? range->item : NONE; scope != NONE; scope = unit->scopes.at[scope].caller) {
        Dwarf_Die *die = &unit->scopes.at[scope].die;
        frame.function = function_of(die);
        *VEC_ADD(self->arena, frames) = frame;
        frame = source_of(self, unit, number_attribute(die, DW_AT_call_file, SIZE_MAX),
                          number_attribute(die, DW_AT_call_line, 0));
    }
    return self->fault;
}
