#include "symbols/pe_functions.h"

#include "base/cursor.h"

enum { SECTION_HEADER_BYTES = 40 };

static Cursor cursor_at(Bytes image, uint64_t offset) {
    Cursor in = cursor_of(image);
    cursor_skip(&in, offset);
    return in;
}

/* Turns an offset in the file into an address in the image, or the other way. -1 if no section holds it. */
static int64_t place_convert(Cursor sections, uint64_t place, bool to_address) {
    while (sections.left >= SECTION_HEADER_BYTES) {
        const uint8_t *header = cursor_bytes(&sections, SECTION_HEADER_BYTES).at;
        uint64_t address = load_u32(header + 12), size = load_u32(header + 16), offset = load_u32(header + 20),
                 from = to_address ? offset : address;
        if (place - from < size) return (int64_t)(place - from + (to_address ? address : offset));
    }
    return -1;
}

/* An entry of the exception directory starts with its function's address. On x64 the function's end follows. */
int64_t pe_offset_in_function(Bytes image, uint64_t file_offset) {
    enum { HEADER_PLACE_AT = 0x3c, SIGNATURE = 0x4550, PE32_PLUS = 0x20b, EXCEPTIONS_AT = 136 };
    enum { X64 = 0x8664, X64_ON_LINUX = X64 ^ 0x7b79 };
    Cursor in = cursor_at(image, HEADER_PLACE_AT);
    in = cursor_at(image, cursor_u32(&in));
    uint32_t signature = cursor_u32(&in), machine = cursor_u16(&in), section_count = cursor_u16(&in);
    cursor_skip(&in, 12);
    uint16_t optional_bytes = cursor_u16(&in);
    cursor_skip(&in, 2);
    Cursor optional = cursor_take(&in, optional_bytes),
           sections = cursor_take(&in, (size_t)section_count * SECTION_HEADER_BYTES);
    if (signature != SIGNATURE || cursor_u16(&optional) != PE32_PLUS) return -1;
    cursor_skip(&optional, EXCEPTIONS_AT - 2);
    int64_t address = place_convert(sections, file_offset, true);
    in = cursor_at(image, (uint64_t)place_convert(sections, cursor_u32(&optional), false));
    Bytes table = cursor_bytes(&in, cursor_u32(&optional));
    bool has_ends = machine == X64 || machine == X64_ON_LINUX;
    size_t entry_bytes = has_ends ? 12 : 8, after = 0;
    for (size_t high = table.size / entry_bytes; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (load_u32(table.at + middle * entry_bytes) <= address)
            after = middle + 1;
        else
            high = middle;
    }
    if (after == 0) return -1;
    const uint8_t *entry = table.at + (after - 1) * entry_bytes;
    return has_ends && address >= load_u32(entry + 4) ? -1 : address - load_u32(entry);
}
