/* Bounds-checked reading. Sizes, counts and offsets in a file are claims; this is the one place that checks them. */
#pragma once

#include "base/bytes.h"

/* A short read sets `failed` and yields zero, as does every later read: check once per record. */
typedef struct {
    const uint8_t *at;
    size_t left;
    bool failed;
} Cursor;

static inline Cursor cursor_of(Bytes bytes) { return (Cursor){.at = bytes.at, .left = bytes.size}; }

static inline Bytes cursor_rest(const Cursor *c) { return (Bytes){c->at, c->left}; }

static inline void cursor_fail(Cursor *c) {
    c->failed = true;
    c->left = 0;
}

/* Steps over `size` bytes. False if they are not there. */
static inline bool cursor_skip(Cursor *c, size_t size) {
    if (UNLIKELY(size > c->left)) {
        cursor_fail(c);
        return false;
    }
    if (size > 0) c->at += size; /* an empty cursor may point nowhere */
    c->left -= size;
    return true;
}

static inline Bytes cursor_bytes(Cursor *c, size_t size) {
    const uint8_t *at = c->at;
    return cursor_skip(c, size) ? (Bytes){at, size} : (Bytes){0};
}

/* The next `size` bytes as a cursor that cannot stray past them. */
static inline Cursor cursor_take(Cursor *c, size_t size) {
    Cursor part = cursor_of(cursor_bytes(c, size));
    part.failed = c->failed;
    return part;
}

/* An unsigned little-endian integer of 1, 2, 4 or 8 bytes. */
static inline uint64_t cursor_uint(Cursor *c, size_t size) {
    const uint8_t *at = c->at;
    return cursor_skip(c, size) ? load_uint(at, size) : 0;
}

static inline uint8_t cursor_u8(Cursor *c) { return (uint8_t)cursor_uint(c, 1); }
static inline uint16_t cursor_u16(Cursor *c) { return (uint16_t)cursor_uint(c, 2); }
static inline uint32_t cursor_u32(Cursor *c) { return (uint32_t)cursor_uint(c, 4); }
static inline uint64_t cursor_u64(Cursor *c) { return cursor_uint(c, 8); }

/* LEB128, at most ten bytes. Bits past the 64th are dropped. */
static inline uint64_t cursor_varuint(Cursor *c) {
    if (LIKELY(c->left > 0 && *c->at < 0x80)) {
        c->left--;
        return *c->at++;
    }
    uint64_t value = 0;
    for (unsigned shift = 0; LIKELY(c->left > 0 && shift < 70); shift += 7) {
        uint8_t byte = *c->at++;
        c->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return value;
    }
    cursor_fail(c);
    return 0;
}

/* Reads a varint with no branch on its length, for when that is hard to predict, as for steps in time. */
static inline uint64_t cursor_varuint_uneven(Cursor *c) {
    uint32_t word = LIKELY(c->left >= 4) ? load_u32(c->at) : UINT32_MAX, ends = ~word & 0x80808080u;
    if (UNLIKELY(ends == 0)) return cursor_varuint(c);
    size_t size = (size_t)__builtin_ctz(ends) / 8 + 1;
    c->at += size;
    c->left -= size;
    word &= (ends ^ (ends - 1)) & 0x7f7f7f7fu;
    word = (word & 0x007f007fu) | (word & 0x7f007f00u) >> 1;
    return (word & 0x3fffu) | (word & 0x3fff0000u) >> 2;
}

/* LEB128 with the sign in the lowest bit. */
static inline int64_t cursor_varint(Cursor *c) {
    uint64_t value = cursor_varuint(c);
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

/* The compressed integer of CodeView and ECMA-335: 1, 2 or 4 big-endian bytes, as the first bits say. */
static inline uint32_t cursor_compressed(Cursor *c) {
    uint32_t value = cursor_u8(c);
    if (value < 0x80) return value;
    for (int more = value < 0xc0 ? 1 : 3, i = 0; i < more; i++) value = (i ? value : value & 0x3f) << 8 | cursor_u8(c);
    return value;
}

/* 8-bit text up to a NUL, which is consumed and not returned. */
static inline Bytes cursor_utf8z(Cursor *c) {
    const uint8_t *end = c->left ? memchr(c->at, 0, c->left) : NULL;
    Bytes text = cursor_bytes(c, end ? (size_t)(end - c->at) : SIZE_MAX);
    cursor_skip(c, 1);
    return text;
}

/* UTF-16 up to a zero unit, which is consumed and not returned. Looks at four units a step. */
static inline Bytes cursor_utf16z(Cursor *c) {
    size_t size = 0;
    for (; size + 8 <= c->left; size += 8) {
        uint64_t units = load_u64(c->at + size);
        if ((units - 0x0001000100010001u) & ~units & 0x8000800080008000u) break;
    }
    while (size + 2 <= c->left && load_u16(c->at + size) != 0) size += 2;
    Bytes text = cursor_bytes(c, size);
    return cursor_skip(c, 2) ? text : (Bytes){0};
}
