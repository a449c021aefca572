#include "model/locations.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/lines.h"
#include "base/number.h"

static bool files_are_same(SymbolFile a, SymbolFile b) {
    return a.address_kind == b.address_kind && a.build_id == b.build_id && (a.build_id || a.path == b.path) &&
           (a.address_kind == ADDRESS_IN_IL || a.base - a.anchor == b.base - b.anchor);
}

/* Returns what tells the frames of a location from the other frames of its module; STR_NULL if their label does. Code
 * with no name keeps a frame for each address, so that it can be named later. */
static uint32_t frame_key_of(Trace *trace, const Location *location) {
    bool is_plain = !location->file && !location->is_inlined && !location->start_plus_1 && !location->is_return;
    if (is_plain) return location->function;
    const uint64_t key[] = {location->function ? 0 : location->address, pair_key(location->function, location->file),
                            pair_key(location->line, location->is_inlined | (unsigned)location->is_return << 1)};
    return NONE - 1 - intern_add(&trace->frame_variants, (Bytes){(const uint8_t *)key, sizeof key});
}

uint32_t locations_add(Trace *trace, Location location) {
    LocationTable *rows = &trace->location;
    SymbolFile symbols = location.symbols;
    location.is_inlined |= location.inlined_into_plus_1 != 0;
    location.is_return &= !location.function && symbols.build_id &&
                          (symbols.address_kind == ADDRESS_IN_FILE || symbols.address_kind == ADDRESS_IN_PE ||
                           symbols.address_kind == ADDRESS_IN_IMAGE);
    uint32_t frame_key = frame_key_of(trace, &location);
    const uint64_t key[] = {location.address, pair_key(location.module, frame_key),
                            pair_key(location.inlined_into_plus_1, location.is_relative)};
    uint32_t row = intern_add(&trace->location_keys, (Bytes){(const uint8_t *)key, sizeof key});
    if (row < rows->table.count) {
        if (!files_are_same(locations_get(trace, row).symbols, symbols)) rows->address_kind[row] = ADDRESS_UNKNOWN;
        return row;
    }
    location_add(rows);
    *VEC_AT(trace->arena, &trace->frame_keys, row) = frame_key;
    rows->module[row] = location.module;
    rows->address[row] = (int64_t)location.address;
    rows->relative[row] = location.is_relative;
    rows->function[row] = location.function;
    rows->inlined_into_id[row] = location.inlined_into_plus_1 - 1;
    rows->file[row] = location.file;
    rows->line[row] = location.line ? location.line : NONE;
    rows->inlined[row] = location.is_inlined;
    rows->checksum[row] = location.checksum;
    rows->is_return[row] = location.is_return;
    if (location.start_plus_1) rows->start[row] = (int64_t)(location.start_plus_1 - 1);
    rows->address_kind[row] = (uint8_t)symbols.address_kind;
    if (symbols.address_kind != ADDRESS_UNKNOWN) rows->source[row] = symbols.source;
    rows->path[row] = symbols.path;
    rows->build_id[row] = symbols.build_id;
    rows->debug_name[row] = symbols.debug_name;
    rows->base[row] = (int64_t)symbols.base;
    rows->anchor[row] = (int64_t)symbols.anchor;
    return row;
}

Location locations_get(const Trace *trace, uint32_t row) {
    const LocationTable *rows = &trace->location;
    SymbolFile symbols = {rows->source[row] == NONE ? ADDRESS_UNKNOWN : rows->address_kind[row],
                          rows->source[row],
                          rows->path[row],
                          rows->build_id[row],
                          (uint64_t)rows->base[row],
                          (uint64_t)rows->anchor[row],
                          rows->debug_name[row]};
    return (Location){rows->module[row],
                      (uint64_t)rows->address[row],
                      rows->relative[row],
                      rows->function[row],
                      symbols,
                      rows->inlined_into_id[row] + 1,
                      rows->inlined[row] == true,
                      rows->is_return[row] == true,
                      false,
                      rows->file[row],
                      rows->line[row] == NONE ? 0 : rows->line[row],
                      rows->checksum[row],
                      rows->start[row] == NULL_INT ? 0 : (uint64_t)rows->start[row] + 1};
}

Str location_label(Trace *trace, Location location) {
    if (location.function) return location.function;
    char label[320];
    snprintf(label, sizeof label, "%.255s%s0x%" PRIx64, location.is_relative ? trace_text(trace, location.module) : "",
             location.is_relative ? "+" : "", location.start_plus_1 ? location.start_plus_1 - 1 : location.address);
    return trace_intern(trace, label);
}

bool location_parse_label(const Trace *trace, Str label, Str module, Location *location) {
    Bytes text = strings_bytes(&trace->strings, label), rest = text;
    while (rest.size > 0 && isxdigit(rest.at[rest.size - 1])) rest.size--;
    *location = (Location){module};
    if (rest.size == text.size || !parse_hex(bytes_after(text, rest.size), &location->address) ||
        !bytes_cut_suffix(&rest, "0x"))
        return false;
    location->is_relative = rest.size > 0;
    return rest.size == 0 || bytes_cut_suffix(&rest, "+");
}
