/* Inlined calls, files and lines from DWARF. A compilation unit is indexed when an address first falls in it, since
 * libdw's own search walks the unit for each address, and needs .debug_aranges, which clang does not write. */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>

#include "base/limits.h"
#include "base/map.h"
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
    AddressRanges ranges;   /* of the scopes */
    VEC(DwarfScope) owners; /* namespaces, classes and functions that hold others; `caller` is the one around each */
    Map owner_indexes;      /* by the place of a function that is declared in one */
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
    Map name_indexes; /* by the place of a declaration */
    VEC(Bytes) names; /* that were put together */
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
    self->arena = self->name_indexes.arena = file->arena;
    self->built = text_format(file->arena, "before:%" PRId64, os_path_info(file->path).changed_ns);
    if (!(self->dwarf = dwfl_module_getdwarf(file->module, &self->bias)))
        self->fault = text_format(
            file->arena,
            "its DWARF cannot be read, as when it is damaged, or compressed with zstd and libdw is older than 0.189: %s",
            dwfl_errmsg(-1));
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

static bool is_part_of_names(int tag) {
    return tag == DW_TAG_namespace || tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
           tag == DW_TAG_union_type;
}

static void scopes_index(DwarfIndex *self, DwarfUnit *unit) {
    struct {
        Dwarf_Die die;
        uint32_t scope, owner; /* that it lies in */
    } *path = arena_resize(self->arena, NULL, LIMIT_DWARF_DEPTH, sizeof *path);
    unit->owner_indexes.arena = self->arena;
    path[0].scope = path[0].owner = NONE;
    for (size_t depth = dwarf_child(&unit->contents, &path[0].die) == 0; depth > 0;) {
        Dwarf_Die *die = &path[depth - 1].die;
        int tag = dwarf_tag(die);
        uint32_t scope = tag == DW_TAG_subprogram ? NONE : path[depth - 1].scope, owner = path[depth - 1].owner;
        if (tag == DW_TAG_subprogram && owner != NONE && !dwarf_hasattr(die, DW_AT_linkage_name))
            *map_at(&unit->owner_indexes, 0, (uintptr_t)die->addr) = owner;
        if ((tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine && scope != NONE)) &&
            ranges_add(self->arena, &unit->ranges, die, (uint32_t)unit->scopes.count)) {
            *VEC_ADD(self->arena, &unit->scopes) = (DwarfScope){*die, scope};
            scope = (uint32_t)unit->scopes.count - 1;
        }
        if (may_hold_code(tag) && depth < LIMIT_DWARF_DEPTH && dwarf_child(die, &path[depth].die) == 0) {
            bool names_children = is_part_of_names(tag) || tag == DW_TAG_subprogram;
            path[depth].scope = scope;
            path[depth++].owner = names_children ? (uint32_t)unit->owners.count : owner;
            if (names_children) *VEC_ADD(self->arena, &unit->owners) = (DwarfScope){*die, owner};
        } else {
            while (depth > 0 && dwarf_siblingof(&path[depth - 1].die, &path[depth - 1].die) != 0) depth--;
        }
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
        self->fault =
            "a .dwo file of its split DWARF is not where it was built, or is of another build, so inlined calls are missing";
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

/* A class with no name is a lambda's, and goes by its line. */
static void owner_name_add(Text *text, Dwarf_Die *owner) {
    const char *name = text_attribute(owner, DW_AT_name);
    if (name)
        text_addf(text, "%s::", name);
    else if (dwarf_tag(owner) == DW_TAG_namespace)
        text_add(text, "(anonymous namespace)::");
    else
        text_addf(text, "{lambda@%" PRIu64 "}::", number_attribute(owner, DW_AT_decl_line, 0));
}

/* gcc gives no mangled name to a function that only one file can see. The entries around its declaration then tell the
 * rest of its name. */
static Bytes function_of(DwarfIndex *self, DwarfUnit *unit, Dwarf_Die die) {
    enum { MOST_STEPS = 8, MOST_OWNERS = 32 };
    const char *name = text_attribute(&die, DW_AT_linkage_name);
    if (name || (name = text_attribute(&die, DW_AT_MIPS_linkage_name))) return bytes_of(name);
    if (!(name = text_attribute(&die, DW_AT_name))) return (Bytes){0};
    Dwarf_Attribute link;
    for (int i = 0; i < MOST_STEPS &&
                    (dwarf_attr(&die, DW_AT_abstract_origin, &link) || dwarf_attr(&die, DW_AT_specification, &link));
         i++)
        if (!dwarf_formref_die(&link, &die)) return bytes_of(name);
    uint32_t owners[MOST_OWNERS], owner = map_get(&unit->owner_indexes, 0, (uintptr_t)die.addr);
    size_t count = 0;
    if (owner == NONE) return bytes_of(name);
    uint32_t *known = map_at(&self->name_indexes, 0, (uintptr_t)die.addr);
    if (*known != NONE) return self->names.at[*known];
    for (; owner != NONE && count < MOST_OWNERS; owner = unit->owners.at[owner].caller) owners[count++] = owner;
    Text text = {.arena = self->arena};
    while (count > 0 && text.size < LIMIT_SYMBOL_NAME_BYTES)
        owner_name_add(&text, &unit->owners.at[owners[--count]].die);
    text_add(&text, name);
    *known = (uint32_t)self->names.count;
    return *VEC_ADD(self->arena, &self->names) = text_bytes(&text);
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
        frame.function = function_of(self, unit, *die);
        *VEC_ADD(self->arena, frames) = frame;
        frame = source_of(self, unit, number_attribute(die, DW_AT_call_file, SIZE_MAX),
                          number_attribute(die, DW_AT_call_line, 0));
    }
    return self->fault;
}
