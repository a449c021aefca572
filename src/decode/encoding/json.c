#include "decode/encoding/json.h"

#include <stdlib.h>

#include "base/number.h"

bool json_pick(Bytes object, const char *const *names, Bytes *values, size_t count) {
    Json json = json_of(object);
    memset(values, 0, count * sizeof *values);
    if (!json_enter(&json, '{')) return false;
    for (Bytes name; json_next_member(&json, &name);) {
        json_peek(&json);
        Bytes value = {json.at};
        json_take(&json);
        value.size = (size_t)(json.at - value.at);
        for (size_t i = 0; i < count; i++)
            if (bytes_are(name, names[i])) values[i] = value;
    }
    return !json.failed;
}

/* Takes a `\uXXXX` off the text. */
static bool unit_take(Bytes *text, uint16_t *unit) {
    char digits[5] = {0}, *end;
    if (text->size < 6 || text->at[0] != '\\' || text->at[1] != 'u') return false;
    memcpy(digits, text->at + 2, 4);
    *unit = (uint16_t)strtoul(digits, &end, 16);
    if (end == digits + 4) *text = (Bytes){text->at + 6, text->size - 6};
    return end == digits + 4;
}

void text_add_unescaped(Text *text, Bytes bare) {
    (json_has_bad_escape(bare) ? text_add_utf8 : text_add_unescaped_lines)(text, bare);
}

void text_add_unescaped_lines(Text *text, Bytes bare) {
    static const char escapes[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    while (bare.size > 0) {
        const uint8_t *slash = memchr(bare.at, '\\', bare.size);
        size_t plain = slash ? (size_t)(slash - bare.at) : bare.size, count = 0;
        text_add_utf8(text, (Bytes){bare.at, plain});
        bare = (Bytes){bare.at + plain, bare.size - plain};
        uint16_t units[2];
        if (unit_take(&bare, units)) {
            count = 1u + (units[0] >> 10 == 0xd800 >> 10 && unit_take(&bare, units + 1));
            text_add_utf16(text, (Bytes){(const uint8_t *)units, count * sizeof *units});
        } else if (slash) {
            const char *escape = bare.size > 1 ? memchr(escapes, slash[1], sizeof escapes - 1) : NULL;
            text_add_char(text, (char)(escape ? meanings[escape - escapes] : '\\'));
            count = escape ? 2 : 1;
            bare = (Bytes){bare.at + count, bare.size - count};
        }
    }
}

Str json_intern(Strings *strings, Text *scratch, Bytes value) {
    if (value.size == 0 || bytes_are(value, "null")) return STR_NULL;
    Bytes bare = json_bare(value);
    if (!memchr(bare.at, '\\', bare.size)) return strings_add(strings, bare);
    scratch->size = 0;
    text_add_unescaped(scratch, bare);
    return strings_add(strings, text_bytes(scratch));
}

/* False unless all eight bytes are digits. */
static inline bool eight_digits_read(const uint8_t *at, uint64_t *value) {
    uint64_t word = load_u64(at) - 0x3030303030303030u;
    if ((word | (word + 0x7676767676767676u)) & 0x8080808080808080u) return false;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffu;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffu;
    *value = *value * 100000000 + (uint32_t)(word * 10000 + (word >> 32));
    return true;
}

/* Times since 1970 are long runs of plain digits, which go eight at a time. */
int64_t json_to_scaled(Bytes value, int decimals) {
    enum { QUICK_DIGITS = 16, MOST_DIGITS = 19 };
    Bytes text = json_bare(value);
    uint64_t whole = 0;
    if (decimals < 0 || text.size < QUICK_DIGITS || text.size + (size_t)decimals > MOST_DIGITS ||
        !eight_digits_read(text.at, &whole) || !eight_digits_read(text.at + 8, &whole))
        return parse_scaled(text, decimals);
    for (size_t i = QUICK_DIGITS; i < text.size + (size_t)decimals; i++) {
        if (i < text.size && !is_digit(text.at[i])) return parse_scaled(text, decimals);
        whole = whole * 10 + (i < text.size ? text.at[i] - (unsigned)'0' : 0);
    }
    return (int64_t)MIN(whole, (uint64_t)INT64_MAX);
}

double json_to_real(Bytes value) { return parse_real(json_bare(value)); }
