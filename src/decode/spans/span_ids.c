#include "decode/spans/span_ids.h"

#include "base/checksums.h"
#include "decode/encoding/json.h"

enum { ID_BYTES = 16, ID_DIGITS = 2 * ID_BYTES };

SpanId span_id_of_bytes(Bytes bytes) {
    uint8_t padded[ID_BYTES] = {0};
    if (bytes.size == ID_BYTES / 2) return (SpanId){0, __builtin_bswap64(load_u64(bytes.at))};
    if (bytes.size > ID_BYTES) return (SpanId){0, checksum_of(bytes)};
    if (bytes.size > 0) memcpy(padded + ID_BYTES - bytes.size, bytes.at, bytes.size);
    return (SpanId){__builtin_bswap64(load_u64(padded)), __builtin_bswap64(load_u64(padded + ID_BYTES / 2))};
}

#define EACH_BYTE(value) (0x0101010101010101u * (value))

/* Sets the top bit of each byte that is in the range, if no byte has that bit. */
static inline uint64_t bytes_within(uint64_t word, uint8_t least, uint8_t most) {
    return (word + EACH_BYTE(0x80u - least)) & ~(word + EACH_BYTE(0x7fu - most));
}

/* Eight digits at once. Ids are random, so a branch on each digit would be mispredicted. */
static inline bool hex_word_read(const uint8_t *at, uint64_t *value) {
    uint64_t word = __builtin_bswap64(load_u64(at)),
             fitting = ~word & (bytes_within(word, '0', '9') | bytes_within(word | EACH_BYTE(0x20), 'a', 'f')),
             sum = (word & EACH_BYTE(0xf)) + 9 * (word >> 6 & EACH_BYTE(1));
    sum = (sum | sum >> 4) & 0x00ff00ff00ff00ffu;
    sum = (sum | sum >> 8) & 0x0000ffff0000ffffu;
    *value = *value << 32 | (uint32_t)(sum | sum >> 16);
    return (fitting & EACH_BYTE(0x80)) == EACH_BYTE(0x80);
}

/* At most 16 digits. */
static inline bool hex_read(Bytes digits, uint64_t *value) {
    uint8_t padded[ID_DIGITS / 2];
    *value = 0;
    if (digits.size == 0) return true;
    if (digits.size < sizeof padded) {
        memset(padded, '0', sizeof padded);
        memcpy(padded + sizeof padded - digits.size, digits.at, digits.size);
        digits.at = padded;
    }
    return hex_word_read(digits.at, value) && hex_word_read(digits.at + 8, value);
}

/* Takes both alphabets. Some writers escape `/`, `+` and `=`. */
static bool base64_read(Bytes text, SpanId *id) {
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint8_t bytes[ID_BYTES];
    size_t size = 0;
    unsigned bits = 0, bit_count = 0;
    while (text.size > 0) {
        uint64_t letter = text.at[0];
        size_t length = 1;
        if (bytes_start_with(text, bytes_of("\\/"))) letter = '/', length = 2;
        if (text.size >= 6 && bytes_start_with(text, bytes_of("\\u")) && hex_read((Bytes){text.at + 2, 4}, &letter))
            length = 6;
        text = bytes_after(text, length);
        if (letter == '=') continue;
        const char *found = memchr(alphabet,
                                   letter == '-'   ? '+'
                                   : letter == '_' ? '/'
                                                   : (int)letter,
                                   sizeof alphabet - 1);
        if (!found || size == ID_BYTES) return false;
        bits = bits << 6 | (unsigned)(found - alphabet);
        if ((bit_count += 6) >= 8) bit_count -= 8, bytes[size++] = (uint8_t)(bits >> bit_count);
    }
    *id = span_id_of_bytes((Bytes){bytes, size});
    return (size == ID_BYTES || size == ID_BYTES / 2) && (bits & ((1u << bit_count) - 1)) == 0;
}

SpanId span_id_of_json(Bytes value) {
    Bytes text = json_bare(value);
    SpanId id = {0};
    if (text.size == 0 || bytes_are(value, "null")) return id;
    size_t high_digits = text.size - MIN(text.size, (size_t)ID_DIGITS / 2);
    if (text.size <= ID_DIGITS && hex_read((Bytes){text.at, high_digits}, &id.high) &&
        hex_read(bytes_after(text, high_digits), &id.low))
        return id;
    return base64_read(text, &id) ? id : (SpanId){0, checksum_of(text)};
}

void text_add_span_id(Text *text, SpanId id, bool is_wide) {
    const uint64_t words[] = {__builtin_bswap64(id.high), __builtin_bswap64(id.low)};
    text_add_hex(text,
                 bytes_after((Bytes){(const uint8_t *)words, sizeof words}, is_wide || id.high ? 0 : sizeof *words));
}
