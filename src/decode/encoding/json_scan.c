#include "decode/encoding/json_scan.h"

#include <ctype.h>

#include "base/lines.h"

bool json_has_bad_escape(Bytes bare) {
    static const char escapes[] = "\"\\/bfnrt";
    for (const uint8_t *slash; bare.size > 0 && (slash = memchr(bare.at, '\\', bare.size));) {
        Bytes rest = bytes_between(slash + 1, bare.at + bare.size);
        if (rest.size == 0) return true;
        bool is_unit = rest.size > 4 && rest.at[0] == 'u' && isxdigit(rest.at[1]) && isxdigit(rest.at[2]) &&
                       isxdigit(rest.at[3]) && isxdigit(rest.at[4]);
        if (!is_unit && !memchr(escapes, rest.at[0], sizeof escapes - 1)) return true;
        bare = (Bytes){rest.at + 1, rest.size - 1};
    }
    return false;
}

/* For a quote that a backslash seems to escape, somewhere in `text`. */
static bool quote_ends_path(Bytes text, const uint8_t *quote) {
    const uint8_t *end = text.at + text.size, *after = quote + 1, *start = quote;
    bool has_comma = after < end && *after == ',';
    for (after += has_comma; after < end && *after <= ' ';) after++;
    if (after == end || (has_comma ? *after != '"' || (end - after > 1 && !isalpha(after[1])) : *after != '}'))
        return false;
    while (start > text.at && start[-1] != '"') start--;
    return (start - text.at < 2 || start[-2] != '\\') && json_has_bad_escape(bytes_between(start, quote - 1));
}

typedef struct {
    Bytes text;
    size_t depth;
    bool in_string, escaped;
} Nest;

/* From a place in it that is not escaped. */
static const uint8_t *string_end_from(const uint8_t *start, const uint8_t *at, const uint8_t *end) {
    for (bool escaped = false; at < end; at++) {
        if (*at == '"' && (!escaped || quote_ends_path(bytes_between(start, end), at))) return at + 1;
        escaped = !escaped && *at == '\\';
    }
    return NULL;
}

static const uint8_t *portable_string_end(const uint8_t *at, const uint8_t *end) {
    return string_end_from(at, at, end);
}

static inline const uint8_t *nest_advance(Nest *nest, const uint8_t *at, const uint8_t *end) {
    for (; at < end; at++) {
        if (nest->in_string) {
            nest->in_string = *at != '"' || (nest->escaped && !quote_ends_path(nest->text, at));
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
    return nest_advance(&(Nest){bytes_between(at, end), 1}, at, end);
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
    const uint8_t *start = at;
    while (end - at > BLOCK_BYTES) {
        __m256i block = _mm256_loadu_si256((const void *)at);
        uint32_t stops = bits_of(block, '"') | bits_of(block, '\\');
        at += stops ? __builtin_ctz(stops) : BLOCK_BYTES;
        if (stops && *at == '"') return at + 1;
        if (stops && at[1] == '"') break;
        if (stops) at += 2;
    }
    return string_end_from(start, at, end);
}

/* A block with a backslash is rare, and goes byte by byte. */
static AVX2 const uint8_t *avx2_container_end(const uint8_t *at, const uint8_t *end) {
    Nest nest = {bytes_between(at, end), 1};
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
