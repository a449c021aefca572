/* How the JDK Flight Recorder writes numbers and strings, for its importer and for payloads that are decoded later. */
#pragma once

#include "base/cursor.h"
#include "decode/payload/payload.h"

enum { JFR_UINT_MOST_BYTES = 9 };

/* Seven bits a byte, least first, but the ninth byte has eight. A short, an int and a char are written so too. That
 * many bytes must be readable. It has no branch on the length, which is hard to predict. */
static inline uint64_t jfr_uint_load(const uint8_t **at) {
    uint64_t word = load_u64(*at), ends = ~word & 0x8080808080808080u, top = UNLIKELY(!ends) ? (*at)[8] : 0;
    *at += LIKELY(ends) ? (size_t)__builtin_ctzll(ends) / 8 + 1 : JFR_UINT_MOST_BYTES;
    word &= (ends ^ (ends - 1)) & 0x7f7f7f7f7f7f7f7fu;
    word = (word & 0x007f007f007f007fu) | (word & 0x7f007f007f007f00u) >> 1;
    word = (word & 0x00003fff00003fffu) | (word & 0x3fff00003fff0000u) >> 2;
    return (word & 0x0fffffffu) | (word & 0x0fffffff00000000u) >> 4 | top << 56;
}

static inline uint64_t jfr_uint(Cursor *c) {
    if (UNLIKELY(c->left < JFR_UINT_MOST_BYTES)) return cursor_varuint(c);
    const uint8_t *start = c->at;
    uint64_t value = jfr_uint_load(&c->at);
    c->left -= (size_t)(c->at - start);
    return value;
}

typedef enum { JFR_NULL, JFR_EMPTY, JFR_POOLED, JFR_UTF8, JFR_CHARS, JFR_LATIN1 } JfrEncoding;

typedef struct {
    JfrEncoding encoding;
    uint64_t id; /* of a pooled one */
    Bytes bytes;
} JfrString;

JfrString jfr_string_take(Cursor *c);

/* Adds it as UTF-8. A pooled string adds nothing. */
void jfr_string_add(Text *text, JfrString string);

/* The key in `definition` of a constant, in the pool of the type that has this id. */
static inline uint64_t jfr_constant_key(uint32_t pool, uint64_t id) { return id ^ pool * 0x9e3779b97f4a7c15u; }

/* A length of time in nanoseconds. NULL_INT stays so, and "for ever" stays the greatest number. `hz` > 0. */
static inline int64_t jfr_duration_ns(int64_t ticks, uint64_t hz) {
    enum { NS_HZ = 1000000000 };
    if (hz == NS_HZ || ticks == NULL_INT) return ticks;
    __int128 ns = (__int128)ticks * NS_HZ / hz;
    return ns > INT64_MAX ? INT64_MAX : ns < -INT64_MAX ? -INT64_MAX : (int64_t)ns;
}

/* Reads a field of one of the FIELD_JFR kinds. */
PayloadItem jfr_field_read(Payload *payload, const Trace *trace, uint32_t source, const Field *field, Cursor *c);
