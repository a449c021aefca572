/* Borrowed runs of bytes, unaligned little-endian loads, and the small macros that every file uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* Each argument is worked out once, under a name of its own so that they can nest. */
#define MIN(a, b) PICK(a, <, b, __COUNTER__)
#define MAX(a, b) PICK(a, >, b, __COUNTER__)
#define PICK(a, beats, b, number) PICK_NUMBERED(a, beats, b, number)
#define PICK_NUMBERED(a, beats, b, number) \
    __extension__({ \
        __typeof__((a) + (b)) left_##number = (a), right_##number = (b); \
        left_##number beats right_##number ? left_##number : right_##number; \
    })
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* No index, row or id. */
#define NONE UINT32_MAX

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "loads assume a little-endian host");

typedef struct {
    const uint8_t *at;
    size_t size;
} Bytes;

static inline Bytes bytes_of(const char *text) { return (Bytes){(const uint8_t *)text, strlen(text)}; }

static inline bool bytes_equal(Bytes a, Bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.at, b.at, a.size) == 0);
}

static inline bool bytes_start_with(Bytes bytes, Bytes prefix) {
    return bytes.size >= prefix.size && bytes_equal((Bytes){bytes.at, prefix.size}, prefix);
}

#define DEFINE_LOAD(name, type) \
    static inline type name(const uint8_t *at) { \
        type value; \
        memcpy(&value, at, sizeof value); \
        return value; \
    }
DEFINE_LOAD(load_u16, uint16_t)
DEFINE_LOAD(load_u32, uint32_t)
DEFINE_LOAD(load_u64, uint64_t)
DEFINE_LOAD(load_f32, float)
DEFINE_LOAD(load_f64, double)
#undef DEFINE_LOAD

/* An unsigned integer of 1, 2, 4 or 8 bytes. */
static inline uint64_t load_uint(const uint8_t *at, size_t size) {
    return size == 8 ? load_u64(at) : size == 4 ? load_u32(at) : size == 2 ? load_u16(at) : *at;
}
