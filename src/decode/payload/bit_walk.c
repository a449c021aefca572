#include "decode/payload/bit_walk.h"

uint64_t bit_load_unaligned(const uint8_t *packet, uint64_t at, const BitField *field) {
    const uint8_t *bytes = packet + at / 8;
    unsigned skipped = at % 8, size = (skipped + field->bits + 7) / 8;
    bool big = field->flags & BITS_BIG_ENDIAN;
    unsigned __int128 all = 0;
    for (unsigned i = 0; i < size; i++) all = all << 8 | bytes[big ? i : size - 1 - i];
    return (uint64_t)(all >> (big ? 8 * size - skipped - field->bits : skipped)) & (UINT64_MAX >> (64 - field->bits));
}

static bool walk_leb128(BitWalk *walk, const BitField *field, uint64_t *value) {
    *value = 0;
    for (uint64_t shift = 0; walk->end - walk->at >= 8;) {
        uint8_t byte = walk->packet[walk->at / 8];
        walk->at += 8;
        if (shift < 64) *value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
        if (byte & 0x80) continue;
        if (field->kind == BITS_VARINT && (byte & 0x40) && shift < 64) *value |= UINT64_MAX << shift;
        return true;
    }
    return false;
}

static bool walk_number(BitWalk *walk, const BitField *field, Str name) {
    uint64_t value, start = walk->at;
    unsigned bits = field->bits;
    if (field->kind == BITS_VARUINT || field->kind == BITS_VARINT) {
        if (!walk_leb128(walk, field, &value)) return false;
        bits = (unsigned)MIN((walk->at - start) / 8 * 7, 64);
    } else {
        if (walk->end - walk->at < bits) return false;
        value = bit_load(walk->packet, walk->at, field);
        walk->at += bits;
    }
    uint64_t *slot = &walk->slots[field->slot];
    *slot = field->slot == BIT_SLOT_CLOCK ? bit_clock_advance(*slot, value, bits) : value;
    if (walk->visitor) walk->visitor->number(walk->visitor, field, name, value);
    return true;
}

static Bytes text_before_zero(Bytes bytes, size_t unit) {
    if (unit == 1) return (Bytes){bytes.at, strnlen((const char *)bytes.at, bytes.size)};
    size_t size = 0;
    while (size + unit <= bytes.size && load_uint(bytes.at + size, unit) != 0) size += unit;
    return (Bytes){bytes.at, size};
}

static uint64_t length_of(const BitWalk *walk, const BitField *field) {
    return field->from_slot ? walk->slots[field->from_slot] : field->length;
}

static bool walk_bytes(BitWalk *walk, const BitField *field, Str name) {
    Bytes rest = {walk->packet + walk->at / 8, (walk->end - walk->at) / 8};
    size_t unit = field->bits / 8;
    uint64_t size = field->kind == BITS_STRING ? text_before_zero(rest, unit).size + unit : length_of(walk, field);
    if (size > rest.size) return false;
    walk->at += 8 * size;
    rest.size = size;
    if (walk->visitor)
        walk->visitor->bytes(walk->visitor, field, name,
                             field->kind == BITS_BLOB ? rest : text_before_zero(rest, unit));
    return true;
}

/* Layouts are at most LIMIT_TYPE_DEPTH deep, which bounds this recursion. */
static bool walk_field(BitWalk *walk, const BitField *field, Str name);

static bool walk_elements(BitWalk *walk, const BitField *array) {
    const BitField *element = array + 1;
    uint64_t count = length_of(walk, array);
    bool plain = (element->kind <= BITS_INT || element->kind == BITS_REAL) && !(element->bits & element->align_mask);
    if (plain && count > (walk->end - walk->at) / element->bits) return false;
    if (plain && !walk->visitor) {
        walk->at += count * element->bits;
        return true;
    }
    for (uint64_t i = 0; i < count; i++) {
        uint64_t start = walk->at;
        if (!walk_field(walk, element, STR_NULL)) return false;
        if (walk->at == start) break; /* elements that take no room must not take for ever */
    }
    return true;
}

static bool walk_members(BitWalk *walk, const BitField *parent) {
    for (const BitField *member = parent + 1; member < parent + parent->span; member += member->span)
        if (!walk_field(walk, member, member->name)) return false;
    return true;
}

static bool walk_variant(BitWalk *walk, const BitField *variant, Str name) {
    bool chosen = false;
    for (const BitField *child = variant + 1; child < variant + variant->span; child += child->span) {
        if (child->kind == BITS_RANGE)
            chosen |= bit_range_holds(child, walk->slots[variant->from_slot]);
        else if (chosen)
            return walk_field(walk, child, name);
    }
    return variant->flags & BITS_OPTIONAL;
}

static bool walk_field(BitWalk *walk, const BitField *field, Str name) {
    BitVisitor *visitor = walk->visitor;
    if (visitor && (field->flags & BITS_HIDDEN)) {
        walk->visitor = NULL;
        bool whole = walk_field(walk, field, name);
        walk->visitor = visitor;
        return whole;
    }
    if ((walk->at = bit_align(walk->at, field->align_mask)) > walk->end) return false;
    if (field->kind <= BITS_REAL) return walk_number(walk, field, name);
    walk->slots[field->slot] = walk->at;
    if (field->kind <= BITS_BLOB) return walk_bytes(walk, field, name);
    if (field->kind == BITS_VARIANT) return walk_variant(walk, field, name);
    uint32_t opened = visitor ? visitor->open(visitor, field, name) : NONE;
    bool whole = field->kind == BITS_ARRAY ? walk_elements(walk, field) : walk_members(walk, field);
    if (visitor) visitor->close(visitor, opened);
    return whole;
}

bool bit_walk(BitWalk *walk, const BitField *field) { return walk_field(walk, field, field->name); }
