/* Reads any field of a bit layout, and checks every step against the end. */
#pragma once

#include "model/bit_layout.h"

typedef struct BitVisitor BitVisitor;

/* Is shown the fields that are not hidden. `name` is that of the variant for one of its options. */
struct BitVisitor {
    void (*number)(BitVisitor *self, const BitField *field, Str name, uint64_t value);
    void (*bytes)(BitVisitor *self, const BitField *field, Str name, Bytes bytes);
    uint32_t (*open)(BitVisitor *self, const BitField *field, Str name);
    void (*close)(BitVisitor *self, uint32_t opened);
};

typedef struct {
    const uint8_t *packet; /* alignment counts from here */
    uint64_t at, end;      /* in bits from there */
    uint64_t *slots;       /* BIT_SLOT_COUNT */
    BitVisitor *visitor;   /* may be NULL */
} BitWalk;

/* False if the field does not fit, or a variant has no such option. */
bool bit_walk(BitWalk *walk, const BitField *field);

static inline uint64_t bit_align(uint64_t at, uint64_t mask) { return (at + mask) & ~mask; }

uint64_t bit_load_unaligned(const uint8_t *packet, uint64_t at, const BitField *field);

/* A number of fixed size that is known to be there, widened by its sign. */
static inline uint64_t bit_load(const uint8_t *packet, uint64_t at, const BitField *field) {
    unsigned bits = field->bits, spare = 64 - bits;
    uint64_t value;
    if (LIKELY(((at | bits) & 7) == 0 && (bits & (bits - 1)) == 0)) {
        value = load_uint(packet + at / 8, bits / 8);
        if (UNLIKELY(field->flags & BITS_BIG_ENDIAN)) value = __builtin_bswap64(value) >> spare;
    } else if (!(field->flags & BITS_BIG_ENDIAN) && (at % 8 + bits <= 8 || at % 8 + bits == 32)) {
        /* The id and the time stamp of a compact header. */
        value = (at % 8 + bits <= 8 ? packet[at / 8] : load_u32(packet + at / 8)) >> at % 8 & UINT64_MAX >> spare;
    } else {
        value = bit_load_unaligned(packet, at, field);
    }
    return field->kind == BITS_INT ? (uint64_t)((int64_t)(value << spare) >> spare) : value;
}

static inline uint64_t bit_clock_advance(uint64_t clock, uint64_t stamp, unsigned bits) {
    return clock + ((stamp - clock) & (UINT64_MAX >> (64 - bits)));
}
