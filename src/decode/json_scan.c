#include "decode/json_scan.h"

typedef struct {
    size_t depth;
    bool in_string, escaped;
} Nest;

static const uint8_t *portable_string_end(const uint8_t *at, const uint8_t *end) {
    for (bool escaped = false; at < end; at++) {
        if (*at == '"' && !escaped) return at + 1;
        escaped = !escaped && *at == '\\';
    }
    return NULL;
}

static inline const uint8_t *nest_advance(Nest *nest, const uint8_t *at, const uint8_t *end) {
    for (; at < end; at++) {
        if (nest->in_string) {
            nest->in_string = nest->escaped || *at != '"';
            nest->escaped = !nest->escaped && *at == '\\';
        } else if (*at == '"') {
            nest->in_string = true;
        } else if ((*at | 0x20) == '{') {
            nest->depth++;
        } else if ((*at | 0x20) == '}' && --nest->depth == 0) {
            return at + 1;
        }
    }
    return NULL;
}

static const uint8_t *portable_container_end(const uint8_t *at, const uint8_t *end) {
    return nest_advance(&(Nest){1}, at, end);
}

const JsonScanner json_portable_scanner = {portable_string_end, portable_container_end};

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

enum { BLOCK_BYTES = sizeof(__m256i) };

static inline AVX2 uint32_t bits_of(__m256i block, char byte) {
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(block, _mm256_set1_epi8(byte)));
}

static AVX2 const uint8_t *avx2_string_end(const uint8_t *at, const uint8_t *end) {
    while (end - at > BLOCK_BYTES) {
        __m256i block = _mm256_loadu_si256((const void *)at);
        uint32_t stops = bits_of(block, '"') | bits_of(block, '\\');
        at += stops ? __builtin_ctz(stops) : BLOCK_BYTES;
        if (stops && *at == '"') return at + 1;
        if (stops) at += 2;
    }
    return portable_string_end(at, end);
}

/* A block with a backslash is rare, and goes byte by byte. */
static AVX2 const uint8_t *avx2_container_end(const uint8_t *at, const uint8_t *end) {
    Nest nest = {1};
    for (; end - at >= BLOCK_BYTES; at += BLOCK_BYTES) {
        __m256i block = _mm256_loadu_si256((const void *)at), folded = _mm256_or_si256(block, _mm256_set1_epi8(0x20));
        if (UNLIKELY(nest.escaped || bits_of(block, '\\'))) {
            const uint8_t *found = nest_advance(&nest, at, at + BLOCK_BYTES);
            if (found) return found;
            continue;
        }
        uint32_t in_string = bits_of(block, '"') ^ nest.in_string;
        for (int shift = 1; shift < BLOCK_BYTES; shift *= 2) in_string ^= in_string << shift;
        nest.in_string = in_string >> 31;
        uint32_t opens = bits_of(folded, '{');
        for (uint32_t brackets = (opens | bits_of(folded, '}')) & ~in_string; brackets; brackets &= brackets - 1) {
            nest.depth += opens & brackets & -brackets ? 1 : SIZE_MAX;
            if (nest.depth == 0) return at + __builtin_ctz(brackets) + 1;
        }
    }
    return nest_advance(&nest, at, end);
}

const JsonScanner *json_best_scanner(void) {
    static const JsonScanner avx2 = {avx2_string_end, avx2_container_end};
    return __builtin_cpu_supports("avx2") ? &avx2 : &json_portable_scanner;
}
#else
const JsonScanner *json_best_scanner(void) { return &json_portable_scanner; }
#endif
