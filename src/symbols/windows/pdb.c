#include "symbols/windows/pdb.h"

#include "base/lines.h"
#include "symbols/windows/ms_demangle.h"
#include "symbols/windows/pdb_module.h"
#include "symbols/windows/pe_file.h"

enum { INFO_STREAM = 1, DBI_STREAM = 3, S_PUB32 = 0x110e };

typedef struct {
    uint32_t stream, symbol_bytes, old_line_bytes, subsection_bytes;
    PdbModule *read;
} ModuleEntry;

struct Pdb {
    Arena *arena;
    PdbShared shared;
    const char *key;
    uint32_t machine, symbol_stream;
    bool has_lines, has_publics;
    VEC(ModuleEntry) modules;
    AddressRanges contributions; /* of code, by module */
    FunctionList publics;
    Bytes omap; /* pairs of an address and the one that the linker gave it, if a later tool has moved the code */
};

/* After the identity come the names of streams, and a hash table from the offset of a name to a stream's number. */
static Bytes strings_find(Msf *msf, Cursor in) {
    Bytes names = cursor_bytes(&in, cursor_u32(&in));
    uint32_t count = cursor_u32(&in);
    cursor_skip(&in, 4);
    for (int bit_set = 0; bit_set < 2; bit_set++) cursor_skip(&in, (size_t)cursor_u32(&in) * 4);
    for (uint32_t i = 0; i < count && !in.failed; i++) {
        Cursor name = cursor_of(names);
        cursor_skip(&name, cursor_u32(&in));
        uint32_t number = cursor_u32(&in);
        if (!bytes_start_with(cursor_rest(&name), (Bytes){(const uint8_t *)"/names", sizeof "/names"})) continue;
        Cursor stream = msf_stream(msf, number);
        cursor_skip(&stream, 8);
        return cursor_bytes(&stream, cursor_u32(&stream));
    }
    return (Bytes){0};
}

/* Conda writes its own folder over the builder's in the names of a module, and fills the rest with zeros. Returns how
 * many bytes lie before the entry of this module, which has its number in it. */
static size_t filling_size(Cursor in, size_t module) {
    enum { NUMBER_AT = 20, STREAM_AT = 34, NAME_AT = 64, MOST_BYTES = 1024 };
    static const uint8_t zeros[STREAM_AT - 2];
    for (size_t at = 0; at + NAME_AT < MIN(in.left, MOST_BYTES); at += 4) {
        const uint8_t *entry = in.at + at;
        uint16_t number = load_u16(entry + NUMBER_AT);
        bool has_no_code = number == UINT16_MAX || memcmp(entry, zeros, sizeof zeros) == 0;
        if ((number == module || has_no_code) && load_u16(entry + NUMBER_AT + 2) == 0 && load_u16(entry + STREAM_AT) &&
            entry[NAME_AT])
            return at;
    }
    return 0;
}

static void modules_list(Pdb *self, Cursor in) {
    enum { STREAM_AT = 34, BYTES_TO_NAMES = 16 };
    for (size_t size = in.left; cursor_skip(&in, filling_size(in, self->modules.count) + STREAM_AT);) {
        ModuleEntry entry = {cursor_u16(&in)};
        entry.symbol_bytes = cursor_u32(&in);
        entry.old_line_bytes = cursor_u32(&in);
        entry.subsection_bytes = cursor_u32(&in);
        cursor_skip(&in, BYTES_TO_NAMES);
        cursor_utf8z(&in), cursor_utf8z(&in);
        cursor_skip(&in, (in.left - size) % 4);
        self->has_lines |= entry.subsection_bytes > 0;
        *VEC_ADD(self->arena, &self->modules) = entry;
    }
}

static void contributions_list(Pdb *self, Cursor in) {
    enum { IS_CODE = 0x20, IS_EXECUTABLE = 0x20000000 };
    const uint32_t longer_version = 0xeffe0000u + 20140516;
    size_t entry_bytes = cursor_u32(&in) == longer_version ? 32 : 28;
    for (Bytes entry; (entry = cursor_bytes(&in, entry_bytes)).size > 0;) {
        uint64_t start = pdb_address(&self->shared, load_u16(entry.at), load_u32(entry.at + 4));
        if (load_u32(entry.at + 12) & (IS_CODE | IS_EXECUTABLE))
            address_ranges_add(self->arena, &self->contributions, start, start + load_u32(entry.at + 8),
                               load_u16(entry.at + 16));
    }
    address_ranges_finish(self->arena, &self->contributions);
}

static Bytes optional_stream(Msf *msf, Bytes numbers, size_t index) {
    Cursor in = msf_stream(msf, index < numbers.size / 2 ? load_u16(numbers.at + 2 * index) : NONE);
    return cursor_rest(&in);
}

/* The DBI stream has the age that the image has; tools that edit a PDB file raise only the other. */
Pdb *pdb_open(Arena *arena, Bytes file) {
    enum { HEADER_BYTES = 64, AGE_AT = 8, SYMBOL_STREAM_AT = 20, SIZES_AT = 24, MACHINE_AT = 58 };
    enum { MODULES, CONTRIBUTIONS, SECTION_MAP, FILES, TYPE_SERVERS, OPTIONAL_STREAMS = 6, EDITS };
    enum { OMAP_TO_SOURCE = 3, SECTIONS = 5, ORIGINAL_SECTIONS = 10 };
    Pdb *self = ARENA_NEW(arena, Pdb);
    Msf *msf = &self->shared.msf;
    if (!msf_open(arena, file, msf)) return NULL;
    Cursor info = msf_stream(msf, INFO_STREAM), in = msf_stream(msf, DBI_STREAM);
    cursor_skip(&info, 12);
    const uint8_t *guid = cursor_bytes(&info, 16).at, *header = cursor_bytes(&in, HEADER_BYTES).at;
    if (!guid || !header) return NULL;
    self->arena = self->shared.inlinees.arena = arena;
    self->shared.types.msf = msf;
    self->shared.strings = strings_find(msf, info);
    self->key = pdb_key(arena, guid, load_u32(header + AGE_AT));
    self->machine = load_u16(header + MACHINE_AT);
    self->symbol_stream = load_u16(header + SYMBOL_STREAM_AT);
    static const size_t order[] = {MODULES, CONTRIBUTIONS, SECTION_MAP, FILES, TYPE_SERVERS, EDITS, OPTIONAL_STREAMS};
    Bytes parts[EDITS + 1];
    for (size_t i = 0; i < COUNT_OF(order); i++)
        parts[order[i]] = cursor_bytes(&in, load_u32(header + SIZES_AT + 4 * order[i]));
    self->omap = optional_stream(msf, parts[OPTIONAL_STREAMS], OMAP_TO_SOURCE);
    self->shared.sections =
        optional_stream(msf, parts[OPTIONAL_STREAMS], self->omap.size ? ORIGINAL_SECTIONS : SECTIONS);
    modules_list(self, cursor_of(parts[MODULES]));
    contributions_list(self, cursor_of(parts[CONTRIBUTIONS]));
    return in.failed ? NULL : self;
}

const char *pdb_own_key(const Pdb *self) { return self->key; }

bool pdb_has_lines(const Pdb *self) { return self->has_lines; }

bool pdb_is_damaged(const Pdb *self) { return self->shared.msf.is_damaged; }

/* Returns UINT64_MAX for code that the tool has added. */
static uint64_t address_before_moving(const Pdb *self, uint64_t address) {
    size_t after = 0;
    for (size_t high = self->omap.size / 8; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (load_u32(self->omap.at + 8 * middle) <= address)
            after = middle + 1;
        else
            high = middle;
    }
    const uint8_t *pair = after ? self->omap.at + 8 * (after - 1) : NULL;
    return pair && load_u32(pair + 4) ? load_u32(pair + 4) + address - load_u32(pair) : UINT64_MAX;
}

static const ListedFunction *public_find(Pdb *self, uint64_t address) {
    for (Cursor all = self->has_publics ? (Cursor){0} : msf_stream(&self->shared.msf, self->symbol_stream);
         all.left > 0;) {
        Cursor in = cursor_take(&all, cursor_u16(&all));
        if (cursor_u16(&in) != S_PUB32 || !cursor_skip(&in, 4)) continue;
        uint32_t offset = cursor_u32(&in), section = cursor_u16(&in);
        *VEC_ADD(self->arena, &self->publics) =
            (ListedFunction){function_key(pdb_address(&self->shared, section, offset)), 0, cursor_utf8z(&in)};
    }
    if (!self->has_publics) function_list_finish(self->arena, &self->publics);
    self->has_publics = true;
    return function_list_find(&self->publics, address);
}

static PdbModule *module_of(Pdb *self, uint32_t index) {
    ModuleEntry *entry = index < self->modules.count ? &self->modules.at[index] : NULL;
    if (!entry || entry->read) return entry ? entry->read : NULL;
    Cursor in = msf_stream(&self->shared.msf, entry->stream);
    if (entry->stream < self->shared.msf.streams.count) /* no two modules have one stream */
        self->shared.msf.streams.at[entry->stream] = (MsfStream){0};
    Bytes symbols = cursor_bytes(&in, entry->symbol_bytes);
    cursor_skip(&in, entry->old_line_bytes);
    return entry->read = pdb_module_read(&self->shared, symbols, cursor_bytes(&in, entry->subsection_bytes));
}

/* A public symbol has no size, so it names only the piece of an object file that it lies in. A private one has no
 * parameters, which its public one may tell. */
void pdb_frames(Pdb *self, uint64_t address, SourceFrameVec *frames) {
    if (self->omap.size) address = address_before_moving(self, address);
    const AddressRange *piece = address_ranges_find(&self->contributions, address);
    if (address == UINT64_MAX || (!piece && self->contributions.count > 0)) return;
    PdbModule *module = piece ? module_of(self, piece->item) : NULL;
    uint64_t start = UINT64_MAX;
    if (module) pdb_module_frames(module, address, frames, &start);
    const ListedFunction *found = public_find(self, start == UINT64_MAX ? address : start);
    if (!found || (start == UINT64_MAX ? piece && found->key < function_key((uint64_t)piece->start)
                                       : found->key != function_key(start)))
        return;
    SourceFrame named = ms_demangle(self->arena, found->name, self->machine == PE_X86);
    if (start == UINT64_MAX)
        *VEC_ADD(self->arena, frames) = named;
    else if (bytes_equal(named.function, frames->at[frames->count - 1].function))
        frames->at[frames->count - 1].parameters = named.parameters;
}
