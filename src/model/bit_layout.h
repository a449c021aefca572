/* The layout of a record whose fields may have any width, alignment and byte order, as CTF's do. Like a Layout it is
 * plain data: a tree flattened in the order in which it is read. decode/payload/bit_walk.h reads by it, and
 * .weft files store it as it is, so only add to it. */
#pragma once

#include "base/limits.h"
#include "model/strings.h"

enum { BIT_SLOT_COUNT = 256 };

/* A value that is put in this slot replaces only as many low bits as it has, and carries if they have wrapped. */
enum { BIT_SLOT_CLOCK = 1 };

typedef enum {
    BITS_UINT, /* these four may have ranges below them, which are labels */
    BITS_INT,
    BITS_VARUINT,
    BITS_VARINT,
    BITS_BOOL,
    BITS_REAL,
    BITS_STRING,  /* units of `bits`, up to one that is zero */
    BITS_TEXT,    /* a length in bytes; the text ends at its first zero unit */
    BITS_BLOB,    /* a length in bytes */
    BITS_ARRAY,   /* a length in elements; the element follows */
    BITS_STRUCT,  /* its members follow; with no name, they count as the parent's */
    BITS_VARIANT, /* its options follow, each after the ranges of `from_slot` that choose it */
    BITS_RANGE,
} BitKind;

enum {
    BITS_BIG_ENDIAN = 1,
    BITS_HEX = 2,
    BITS_HIDDEN = 4,   /* it only steers the reading */
    BITS_OPTIONAL = 8, /* a variant that may choose nothing */
    BITS_EMBEDS = 16,  /* bytes that the event type's own Layout explains */
    BITS_MAP = 32,     /* a number whose ranges are of the places of its bits, and not of its values */
};

/* Has no padding, so that equal layouts are equal bytes. */
typedef struct {
    uint64_t length; /* unless `from_slot` gives it; for a range, its least value */
    uint64_t reach;  /* a range's greatest value less its least */
    Str name;
    uint32_t span; /* fields that it takes: itself and all below it */
    uint16_t align_mask;
    uint8_t kind, bits, flags;
    uint8_t slot;      /* 0, or where a number is put; for anything else, the bit at which it starts */
    uint8_t from_slot; /* 0, or where its length or its choice comes from */
    uint8_t unused;
} BitField;

/* A record's layout is these structs in a row. The first two lie at the start of its packet. */
typedef enum {
    SCOPE_PACKET_HEADER,
    SCOPE_PACKET_CONTEXT,
    SCOPE_EVENT_HEADER,
    SCOPE_STREAM_CONTEXT,
    SCOPE_EVENT_CONTEXT,
    SCOPE_PAYLOAD,
    SCOPE_COUNT,
} BitScope;

typedef struct {
    const BitField *fields;
    uint32_t count;
} BitLayout;

static inline bool bit_range_holds(const BitField *range, uint64_t value) {
    return value - range->length <= range->reach;
}
