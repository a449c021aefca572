#include "symbols/windows/pe_file.h"

#include <zlib.h>

#include "base/limits.h"
#include "base/lines.h"

enum { EXPORTS, EXCEPTIONS = 3, DEBUG_ENTRIES = 6, RUNTIME_HEADER = 14 };

static Cursor cursor_at(Bytes bytes, uint64_t offset) {
    Cursor in = cursor_of(bytes);
    cursor_skip(&in, offset);
    return in;
}

bool pe_file_open(Bytes image, PeFile *file) {
    enum {
        HEADER_PLACE_AT = 0x3c,
        SIGNATURE = 0x4550,
        PE32_PLUS = 0x20b,
        DIRECTORIES_AT = 96,
        WIDE_DIRECTORIES_AT = 112
    };
    Cursor in = cursor_at(image, HEADER_PLACE_AT);
    in = cursor_at(image, cursor_u32(&in));
    uint32_t signature = cursor_u32(&in), machine = cursor_u16(&in), section_count = cursor_u16(&in);
    cursor_skip(&in, 12);
    uint16_t optional_bytes = cursor_u16(&in);
    cursor_skip(&in, 2);
    Cursor optional = cursor_take(&in, optional_bytes);
    cursor_skip(&optional, (cursor_u16(&optional) == PE32_PLUS ? WIDE_DIRECTORIES_AT : DIRECTORIES_AT) - 2);
    *file = (PeFile){image, machine, cursor_bytes(&in, (size_t)section_count * PE_SECTION_HEADER_BYTES),
                     cursor_rest(&optional)};
    return signature == SIGNATURE && !in.failed && section_count <= LIMIT_PE_SECTIONS;
}

/* Turns an offset in the file into an address in the image, or the other way. -1 if no section holds it. */
static int64_t place_convert(const PeFile *file, uint64_t place, bool to_address) {
    for (size_t at = 0; at < file->sections.size; at += PE_SECTION_HEADER_BYTES) {
        const uint8_t *header = file->sections.at + at;
        uint64_t address = load_u32(header + 12), size = load_u32(header + 16), offset = load_u32(header + 20),
                 from = to_address ? offset : address;
        if (place - from < size) return (int64_t)(place - from + (to_address ? address : offset));
    }
    return -1;
}

int64_t pe_file_address(const PeFile *file, uint64_t offset) { return place_convert(file, offset, true); }

static Cursor cursor_at_address(const PeFile *file, uint64_t address) {
    return cursor_at(file->image, (uint64_t)place_convert(file, address, false));
}

static Bytes directory_of(const PeFile *file, size_t index) {
    Cursor entry = cursor_at(file->directories, index * 8), in = cursor_at_address(file, cursor_u32(&entry));
    return cursor_bytes(&in, cursor_u32(&entry));
}

Bytes pe_file_bytes(const PeFile *file, uint64_t address) {
    Cursor in = cursor_at_address(file, address);
    return cursor_rest(&in);
}

Bytes pe_file_metadata(const PeFile *file) {
    enum { METADATA_AT = 8 };
    Cursor header = cursor_at(directory_of(file, RUNTIME_HEADER), METADATA_AT),
           in = cursor_at_address(file, cursor_u32(&header));
    return cursor_bytes(&in, cursor_u32(&header));
}

/* On x64 an entry has a function's start and end, and the address of its unwind codes. Those of a part that was split
 * off a function are followed by a copy of that function's entry. */
static int64_t primary_start(const PeFile *file, const uint8_t *entry) {
    enum { CHAINED = 4 << 3, MOST_LINKS = 32 };
    for (int link = 0; link < MOST_LINKS; link++) {
        Cursor codes = cursor_at_address(file, load_u32(entry + 8));
        uint32_t header = cursor_u32(&codes);
        cursor_skip(&codes, ((header >> 16 & 0xff) + 1) / 2 * (size_t)4);
        if (!(header & CHAINED) || codes.left < 12) break;
        entry = codes.at;
    }
    return load_u32(entry);
}

int64_t pe_file_function_before(const PeFile *file, uint64_t address, bool *is_inside) {
    enum { X64 = 0x8664, X64_ON_LINUX = X64 ^ 0x7b79 };
    Bytes table = directory_of(file, EXCEPTIONS);
    bool has_ends = file->machine == X64 || file->machine == X64_ON_LINUX;
    size_t entry_bytes = has_ends ? 12 : 8, after = 0;
    for (size_t high = table.size / entry_bytes; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (load_u32(table.at + middle * entry_bytes) <= address)
            after = middle + 1;
        else
            high = middle;
    }
    *is_inside = false;
    if (after == 0) return -1;
    const uint8_t *entry = table.at + (after - 1) * entry_bytes;
    *is_inside = !has_ends || address < load_u32(entry + 4);
    return *is_inside && file->machine == X64 ? primary_start(file, entry) : load_u32(entry);
}

void pe_file_list_exports(Arena *arena, const PeFile *file, FunctionList *functions) {
    enum { NAME_COUNT_AT = 24 };
    Cursor in = cursor_at(directory_of(file, EXPORTS), NAME_COUNT_AT);
    uint32_t count = cursor_u32(&in);
    Cursor addresses = cursor_at_address(file, cursor_u32(&in)), names = cursor_at_address(file, cursor_u32(&in)),
           ordinals = cursor_at_address(file, cursor_u32(&in));
    for (uint32_t i = 0; i < MIN(count, UINT16_MAX) && !names.failed; i++) {
        Cursor name = cursor_at_address(file, cursor_u32(&names)),
               address = cursor_at(cursor_rest(&addresses), (size_t)cursor_u16(&ordinals) * 4);
        name.left = MIN(name.left, LIMIT_SYMBOL_NAME_BYTES);
        ListedFunction function = {function_key(cursor_u32(&address)), 0, cursor_utf8z(&name)};
        if (function.name.size > 0 && !address.failed) *VEC_ADD(arena, functions) = function;
    }
    function_list_finish(arena, functions);
}

const char *pdb_key(Arena *arena, const uint8_t guid[16], uint32_t age) {
    static const uint8_t order[16] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    static const char digits[] = "0123456789ABCDEF";
    char key[2 * sizeof order + 2 * sizeof age],
        *at = key; /* by hand, since a trace has one for each image of each process */
    for (size_t i = 0; i < sizeof order; i++) *at++ = digits[guid[order[i]] >> 4], *at++ = digits[guid[order[i]] & 15];
    for (int shift = 28; shift >= 0; shift -= 4)
        if (age >> shift || shift == 0) *at++ = digits[age >> shift & 15];
    return arena_copy(arena, (Bytes){(const uint8_t *)key, (size_t)(at - key)});
}

/* Returns what follows the magic in the first debug entry of a type. Its version tells one that names a portable PDB.
 */
static Cursor debug_entry(const PeFile *file, uint32_t type, const char *magic, bool names_portable) {
    enum { ENTRY_BYTES = 28, VERSION_AT = 10, TYPE_AT = 12, SIZE_AT = 16, OFFSET_AT = 24, PORTABLE_VERSION = 0x504d };
    Bytes entries = directory_of(file, DEBUG_ENTRIES);
    for (size_t at = 0; at + ENTRY_BYTES <= entries.size; at += ENTRY_BYTES) {
        Cursor in = cursor_at(file->image, load_u32(entries.at + at + OFFSET_AT));
        Bytes data = cursor_bytes(&in, load_u32(entries.at + at + SIZE_AT));
        if (load_u32(entries.at + at + TYPE_AT) == type &&
            (load_u16(entries.at + at + VERSION_AT) == PORTABLE_VERSION) == names_portable && bytes_skip(&data, magic))
            return cursor_of(data);
    }
    return (Cursor){.failed = true};
}

PdbIdentity pe_file_pdb(Arena *arena, const PeFile *file, bool is_portable) {
    enum { CODEVIEW = 2 };
    Cursor in = debug_entry(file, CODEVIEW, "RSDS", is_portable);
    Bytes guid = cursor_bytes(&in, 16);
    uint32_t age = cursor_u32(&in);
    Bytes path = cursor_utf8z(&in);
    return in.failed ? (PdbIdentity){0}
                     : (PdbIdentity){arena_copy(arena, path),
                                     pdb_key(arena, guid.at, is_portable ? (uint32_t)PORTABLE_PDB_AGE : age)};
}

Bytes pe_file_embedded_pdb(Arena *arena, const PeFile *file) {
    enum { EMBEDDED_PDB = 17, MOST_DEFLATE_RATIO = 1032 };
    Cursor in = debug_entry(file, EMBEDDED_PDB, "MPDB", false);
    uint32_t size = cursor_u32(&in);
    if (in.failed || size > MIN(in.left * MOST_DEFLATE_RATIO, LIMIT_PIECE_BYTES)) return (Bytes){0};
    uint8_t *plain = arena_resize(arena, NULL, size, 1);
    z_stream stream = {.next_in = (uint8_t *)in.at, .avail_in = (uInt)in.left, .next_out = plain, .avail_out = size};
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) guard_raise_exhausted();
    bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&stream);
    return is_whole ? (Bytes){plain, size - stream.avail_out} : (Bytes){0};
}
