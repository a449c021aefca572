#include "model/locations.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/lines.h"
#include "base/number.h"

static bool files_are_same(SymbolFile a, SymbolFile b) {
    return a.address_kind == b.address_kind && a.build_id == b.build_id && (a.build_id || a.path == b.path) &&
           a.base - a.anchor == b.base - b.anchor;
}

uint32_t locations_add(Trace *trace, Location location) {
    LocationTable *rows = &trace->location;
    const uint64_t key[] = {location.address, pair_key(location.module, location.function),
                            pair_key(location.inlined_into_plus_1, location.is_relative)};
    uint32_t row = intern_add(&trace->location_keys, (Bytes){(const uint8_t *)key, sizeof key});
    if (row < rows->table.count) {
        if (!files_are_same(locations_get(trace, row).file, location.file)) rows->address_kind[row] = ADDRESS_UNKNOWN;
        return row;
    }
    location_add(rows);
    rows->module[row] = location.module;
    rows->address[row] = (int64_t)location.address;
    rows->relative[row] = location.is_relative;
    rows->function[row] = location.function;
    rows->inlined_into_id[row] = location.inlined_into_plus_1 - 1;
    rows->address_kind[row] = (uint8_t)location.file.address_kind;
    if (location.file.address_kind != ADDRESS_UNKNOWN) rows->source[row] = location.file.source;
    rows->path[row] = location.file.path;
    rows->build_id[row] = location.file.build_id;
    rows->base[row] = (int64_t)location.file.base;
    rows->anchor[row] = (int64_t)location.file.anchor;
    return row;
}

Location locations_get(const Trace *trace, uint32_t row) {
    const LocationTable *rows = &trace->location;
    SymbolFile file = {rows->source[row] == NONE ? ADDRESS_UNKNOWN : rows->address_kind[row],
                       rows->source[row],
                       rows->path[row],
                       rows->build_id[row],
                       (uint64_t)rows->base[row],
                       (uint64_t)rows->anchor[row]};
    return (Location){rows->module[row],
                      (uint64_t)rows->address[row],
                      rows->relative[row],
                      rows->function[row],
                      file,
                      rows->inlined_into_id[row] + 1};
}

Str location_label(Trace *trace, Location location) {
    if (location.function) return location.function;
    char label[320];
    snprintf(label, sizeof label, "%.255s%s0x%" PRIx64, location.is_relative ? trace_text(trace, location.module) : "",
             location.is_relative ? "+" : "", location.address);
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
